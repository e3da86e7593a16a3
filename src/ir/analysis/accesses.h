#pragma once

// What the passes ask of memory accesses.

#include <algorithm>

#include "ir/function.h"

namespace lanewise::ir {

/// The type that a load, store or atomic operation moves.
inline Type accessed_type(const Function& fn, const Inst& inst) {
  return inst.op == Op::store ? fn[inst.operand(1)].type : inst.type;
}

/// Whether any stack slot is left. One that a pass has done away with has no bytes.
inline bool has_stack_variables(const Function& fn) {
  return std::ranges::any_of(fn.slots, [](const StackSlot& slot) { return slot.bytes != 0; });
}

/// Neither volatile nor atomic. LLVM calls such an access simple.
inline bool is_plain(Access access) {
  return !access.flags.has(AccessFlag::is_volatile) && access.ordering == Ordering::none;
}

}  // namespace lanewise::ir
