#pragma once

#include "ir/function.h"
#include "support/bits.h"

namespace lanewise::opt {

/// A value plus a constant. A constant address has no base.
struct Address {
  ir::Value base;
  int64_t offset = 0;
};

inline Address address_of(const ir::Function& fn, ir::Value value) {
  const ir::Inst& inst = fn[value];
  if (inst.op == ir::Op::constant) return {{}, sign_extend(inst.imm, bits_of(inst.type))};
  if (inst.op == ir::Op::ptr_add) {
    if (const std::optional<uint64_t> offset = fn.constant_bits(inst.operand(1)))
      return {inst.operand(0), sign_extend(*offset, bits_of(inst.type))};
  }
  return {value, 0};
}

/// What a pointer is an offset from, looking a bounded way back.
inline ir::Value before_offsets(const ir::Function& fn, ir::Value pointer) {
  constexpr unsigned kMaxSteps = 6;
  for (unsigned step = 0; step < kMaxSteps && fn[pointer].op == ir::Op::ptr_add; ++step)
    pointer = fn[pointer].operand(0);
  return pointer;
}

/// The same, by steps that each stay in bounds or go a little way forward. Any other
/// step may lead out of an aperture, or to null.
struct Root {
  ir::Value pointer;
  bool in_bounds = true;  ///< Every step is.
};

inline Root root_of(const ir::Function& fn, ir::Value pointer) {
  constexpr unsigned kMaxSteps = 8;
  constexpr uint64_t kFar = 1 << 24;
  Root root{pointer};
  for (unsigned step = 0; step < kMaxSteps && fn[root.pointer].op == ir::Op::ptr_add; ++step) {
    const ir::Inst& sum = fn[root.pointer];
    const bool in_bounds = sum.flags.has(ir::Flag::in_bounds);
    if (!in_bounds && fn.constant_bits(sum.operand(1)).value_or(kFar) >= kFar) break;
    root = {sum.operand(0), root.in_bounds && in_bounds};
  }
  return root;
}

/// Whether a pointer is known to be in or just past an object: not null, and far from its space's end.
inline bool is_at_object(const ir::Function& fn, ir::Value pointer) {
  const ir::Inst& root = fn[root_of(fn, pointer).pointer];
  return root.op == ir::Op::slot_address || root.op == ir::Op::global_address ||
         (root.op == ir::Op::tuple && fn[root.operand(1)].op == ir::Op::aperture) ||
         (root.op == ir::Op::constant && root.type == ir::Type::b32 && root.imm <= INT32_MAX);
}

/// Whether a local or scratch pointer is seen to take a step that may wrap it round, below address 0.
inline bool may_lie_below_zero(const ir::Function& fn, ir::Value pointer) {
  const ir::Inst& root = fn[root_of(fn, pointer).pointer];
  return root.op == ir::Op::ptr_add ||
         (root.op == ir::Op::constant && root.imm > INT32_MAX && root.imm != UINT32_MAX);
}

/// The type that a load, store or atomic operation moves.
inline ir::Type accessed_type(const ir::Function& fn, const ir::Inst& inst) {
  return inst.op == ir::Op::store ? fn[inst.operand(1)].type : inst.type;
}

inline bool may_alias(Access a, Access b) {
  if (a.alias_scope != 0 && b.alias_scope != 0 && a.alias_scope != b.alias_scope) return false;
  if (a.space == b.space || a.space == AddressSpace::flat || b.space == AddressSpace::flat) return true;
  return ir::address_type(a.space) == ir::Type::b64 && ir::address_type(b.space) == ir::Type::b64;
}

/// Neither volatile nor atomic.
inline bool is_plain(ir::Access access) {
  return !access.flags.has(ir::AccessFlag::is_volatile) && access.ordering == ir::Ordering::none;
}

}  // namespace lanewise::opt
