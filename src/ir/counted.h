#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Whether a written wait counts the access: see legalize/abi/mark_counted_accesses.h.
inline bool is_counted(const Inst& inst) {
  return inst.op == Op::load || inst.op == Op::store ? inst.access().counted : inst.flags.has(Flag::counted);
}

}  // namespace lanewise::ir
