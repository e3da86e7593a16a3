#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Liveness, and with it all of register allocation, costs the sum over the values of the blocks that each
/// lives through. Where that sum is far from linear in the function's size, this demotes the longest-lived
/// values to the stack (reg2mem). It is a last resort, which makes slow code and makes those values
/// divergent.
/// Needs:  every block reachable.
/// Costs:  constant for all but huge functions, and then O(instructions * log).
ir::Preserved bound_live_ranges(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

/// The same, with the bound on that sum as a parameter. Gives whether it demoted any value.
bool demote_longest_ranges(ir::Function& fn, uint64_t most);

/// Demotes each value that one of `blocks` defines and another block uses. Throws `Error` if the function has
/// whole-wave operations, since a stack slot holds nothing for inactive lanes.
void demote_values_of(ir::Function& fn, std::span<const ir::BlockId> blocks);

}  // namespace lanewise::legalize
