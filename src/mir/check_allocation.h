#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Proves that each use reads the value that SSA gave it, through copies, spills and phis, in the lanes
/// that run it. Throws `InternalError`, naming the block, the instruction and what the cell holds instead.
/// Needs: a function that passes `verify`, allocated and not yet lowered.
/// Costs: O(operands + edges * cells in use) for each iteration; a loop's entry only ever loses facts.
void check_allocation(const Function& fn);

}  // namespace lanewise::mir
