#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Gives each loop a preheader and one latch, and leads values out of it through phis at its exits.
/// Needs:  sorted blocks, reducible control flow, no multiway.
/// Leaves: the loop rules of legalize/normalize/normalize.h, and sorted blocks.
/// Costs:  linear, and O(log blocks) for each use outside a value's loop and each operand of a new phi.
void form_lcssa(Function& fn);

}  // namespace lanewise::ir
