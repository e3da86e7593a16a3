#include "ir/analysis/pointers.h"

namespace lanewise::ir {
namespace {

/// Arbitrary bounds that keep a query's time constant. A longer chain only loses precision.
constexpr unsigned kMaxStrippedOffsets = 6;
constexpr unsigned kMaxUnderlyingOffsets = 8;
/// No object lies so near the end of its 4 GiB aperture that a smaller offset would lead out of it.
constexpr uint64_t kLargeOffset = 1 << 24;

}  // namespace

Value strip_offsets(const Function& fn, Value pointer) {
  for (unsigned step = 0; step < kMaxStrippedOffsets && fn[pointer].op == Op::ptr_add; ++step)
    pointer = fn[pointer].operand(0);
  return pointer;
}

UnderlyingPointer underlying_pointer(const Function& fn, Value pointer) {
  UnderlyingPointer root{pointer};
  for (unsigned step = 0; step < kMaxUnderlyingOffsets && fn[root.pointer].op == Op::ptr_add; ++step) {
    const Inst& sum = fn[root.pointer];
    const bool in_bounds = sum.flags.has(Flag::in_bounds);
    if (!in_bounds && fn.constant_bits(sum.operand(1)).value_or(kLargeOffset) >= kLargeOffset) break;
    root = {sum.operand(0), root.in_bounds && in_bounds};
  }
  return root;
}

bool is_at_object(const Function& fn, Value pointer) {
  const Inst& root = fn[underlying_pointer(fn, pointer).pointer];
  return root.op == Op::slot_address || root.op == Op::global_address ||
         (root.op == Op::tuple && fn[root.operand(1)].op == Op::aperture) ||
         (root.op == Op::constant && root.type == Type::b32 && root.bits() <= INT32_MAX);
}

bool may_lie_below_zero(const Function& fn, Value pointer) {
  const Inst& root = fn[underlying_pointer(fn, pointer).pointer];
  return root.op == Op::ptr_add ||
         (root.op == Op::constant && root.bits() > INT32_MAX && root.bits() != UINT32_MAX);
}

}  // namespace lanewise::ir
