#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// Builds loop-closed SSA (LCSSA): a value leaves its loop only through a phi at an exit.
/// Needs:  sorted blocks, reducible control flow, no multiway.
/// Leaves: outside its loop, a value is used only by a phi, on an edge from inside the loop.
/// Costs:  linear, and O(log blocks) for each use outside a value's loop and each operand of a new phi.
/// Gives false, and leaves the function as it was, if the new phis would have more than `most` operands in
/// all.
bool form_lcssa(Function& fn, Analyses& analyses, size_t most);

}  // namespace lanewise::ir
