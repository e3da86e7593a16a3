#pragma once

// Decomposes pointers into a base and offsets. Each query costs constant time.

#include "ir/function.h"
#include "support/bits.h"

namespace lanewise::ir {

/// A value plus a constant. A constant address has no base.
struct Address {
  Value base;
  int64_t offset = 0;
};

inline Address split_address(const Function& fn, Value value) {
  const Inst& inst = fn[value];
  if (inst.op == Op::constant) return {{}, sign_extend(inst.bits(), bits_of(inst.type))};
  if (inst.op == Op::ptr_add) {
    if (const std::optional<uint64_t> offset = fn.constant_bits(inst.operand(1)))
      return {inst.operand(0), sign_extend(*offset, bits_of(inst.type))};
  }
  return {value, 0};
}

/// The pointer at the start of a chain of `ptr_add`, or as near to it as a short search comes.
Value strip_offsets(const Function& fn, Value pointer);

struct UnderlyingPointer {
  Value pointer;
  bool in_bounds = true;  ///< Every offset from it is.
};

/// Like `strip_offsets`, but only through offsets that are in bounds, or are small positive constants. Any
/// other offset may lead out of an aperture, or to null.
UnderlyingPointer underlying_pointer(const Function& fn, Value pointer);

/// Whether a pointer is known to be in or just past an object: not null, and far from its space's end.
bool is_at_object(const Function& fn, Value pointer);

/// Whether a local or scratch pointer has an offset that may wrap it below address 0.
bool may_lie_below_zero(const Function& fn, Value pointer);

}  // namespace lanewise::ir
