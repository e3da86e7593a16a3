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

/// `ir::form_lcssa`. A value needs a phi for each loop that it leaves and at each exit that it takes. Where
/// those phis would be far larger than the function, this demotes every value that is used outside its loop
/// instead.
/// Needs:  as `ir::form_lcssa`.
/// Costs:  O(instructions * log).
ir::Preserved close_loops(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

/// The same, with the bound on the phis' operands as a parameter.
void close_loops_within(ir::Function& fn, ir::Analyses& analyses, size_t most);

/// Demotes each value that one of `blocks` defines and another block uses. Throws `Error` if the function has
/// whole-wave operations, since a stack slot holds nothing for inactive lanes.
void demote_values_of(ir::Function& fn, std::span<const ir::BlockId> blocks);

}  // namespace lanewise::legalize
