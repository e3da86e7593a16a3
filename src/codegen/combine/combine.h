#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// The machine peephole pass. Removes dead code, then applies the rules of combine/rules.h and the folds of
/// combine/folds.h, wherever the processor has the result and allows its operands.
/// Needs:  SSA form.
/// Leaves: SSA form with no dead instructions.
/// Costs:  linear.
void combine(mir::Function& fn);

}  // namespace lanewise::codegen
