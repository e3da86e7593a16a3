#pragma once

#include "ir/function.h"
#include "support/bits.h"

namespace lanewise::ir {

/// A value plus a constant. A constant address has no base.
struct Address {
  Value base;
  int64_t offset = 0;
};

inline Address address_of(const Function& fn, Value value) {
  const Inst& inst = fn[value];
  if (inst.op == Op::constant) return {{}, sign_extend(inst.bits(), bits_of(inst.type))};
  if (inst.op == Op::ptr_add) {
    if (const std::optional<uint64_t> offset = fn.constant_bits(inst.operand(1)))
      return {inst.operand(0), sign_extend(*offset, bits_of(inst.type))};
  }
  return {value, 0};
}

/// What a pointer is an offset from, looking a bounded way back.
inline Value before_offsets(const Function& fn, Value pointer) {
  constexpr unsigned kMaxSteps = 6;
  for (unsigned step = 0; step < kMaxSteps && fn[pointer].op == Op::ptr_add; ++step)
    pointer = fn[pointer].operand(0);
  return pointer;
}

/// The same, by steps that each stay in bounds or go a little way forward. Any other
/// step may lead out of an aperture, or to null.
struct Root {
  Value pointer;
  bool in_bounds = true;  ///< Every step is.
};

inline Root root_of(const Function& fn, Value pointer) {
  constexpr unsigned kMaxSteps = 8;
  constexpr uint64_t kFar = 1 << 24;
  Root root{pointer};
  for (unsigned step = 0; step < kMaxSteps && fn[root.pointer].op == Op::ptr_add; ++step) {
    const Inst& sum = fn[root.pointer];
    const bool in_bounds = sum.flags.has(Flag::in_bounds);
    if (!in_bounds && fn.constant_bits(sum.operand(1)).value_or(kFar) >= kFar) break;
    root = {sum.operand(0), root.in_bounds && in_bounds};
  }
  return root;
}

/// Whether a pointer is known to be in or just past an object: not null, and far from its space's end.
inline bool is_at_object(const Function& fn, Value pointer) {
  const Inst& root = fn[root_of(fn, pointer).pointer];
  return root.op == Op::slot_address || root.op == Op::global_address ||
         (root.op == Op::tuple && fn[root.operand(1)].op == Op::aperture) ||
         (root.op == Op::constant && root.type == Type::b32 && root.bits() <= INT32_MAX);
}

/// Whether a local or scratch pointer is seen to take a step that may wrap it round, below address 0.
inline bool may_lie_below_zero(const Function& fn, Value pointer) {
  const Inst& root = fn[root_of(fn, pointer).pointer];
  return root.op == Op::ptr_add ||
         (root.op == Op::constant && root.bits() > INT32_MAX && root.bits() != UINT32_MAX);
}

/// The type that a load, store or atomic operation moves.
inline Type accessed_type(const Function& fn, const Inst& inst) {
  return inst.op == Op::store ? fn[inst.operand(1)].type : inst.type;
}

inline bool may_alias(Access a, Access b) {
  if (a.alias_scope != 0 && b.alias_scope != 0 && a.alias_scope != b.alias_scope) return false;
  if (a.space == b.space || a.space == AddressSpace::flat || b.space == AddressSpace::flat) return true;
  return address_type(a.space) == Type::b64 && address_type(b.space) == Type::b64;
}

/// Neither volatile nor atomic.
inline bool is_plain(Access access) {
  return !access.flags.has(AccessFlag::is_volatile) && access.ordering == Ordering::none;
}

}  // namespace lanewise::ir
