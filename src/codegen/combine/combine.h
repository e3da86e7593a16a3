#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Removes dead code, then applies the rules of combine/rules.h wherever the result needs no operand copied.
/// Needs:  SSA form.
/// Leaves: SSA form with no dead instructions.
/// Costs:  linear.
void combine(mir::Function& fn);

}  // namespace lanewise::codegen
