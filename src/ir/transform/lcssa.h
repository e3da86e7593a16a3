#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// Builds loop-closed SSA (LCSSA): a value leaves its loop only through a phi at an exit.
/// Needs:  sorted blocks, reducible control flow, no multiway.
/// Leaves: outside its loop, a value is used only by a phi, on an edge from inside the loop.
/// Costs:  linear, and O(log blocks) for each use outside a value's loop and each operand of a new phi.
Preserved form_lcssa(const Module& module, Function& fn, Analyses& analyses);

}  // namespace lanewise::ir
