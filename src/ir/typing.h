#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Whether the result, operands and payload are as ops.def allows. The operand count must be right.
bool well_typed(const Function& fn, const Inst& inst);

}  // namespace lanewise::ir
