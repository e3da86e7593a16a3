#pragma once

// The last resort for functions whose values could not be kept in SSA form in linear time. It costs code
// quality, and makes the values divergent.

#include "ir/function.h"

namespace lanewise::ir {

/// Moves to the stack each value that one of `blocks` defines and another block uses. Throws `Error` if the
/// function has whole-wave operations, since a slot holds nothing for lanes that are off.
/// Needs:  every block reachable.
/// Costs:  O(instructions * log).
void demote_values_of(Function& fn, std::span<const BlockId> blocks);

/// Liveness, and with it all of register allocation, costs the sum over the values of the blocks that each
/// lives through. If that sum may exceed `most`, this moves the longest-lived values to the stack until it is
/// a quarter of that, and 64 for each block at most. Needs and costs are as above.
void bound_live_ranges(Function& fn, uint64_t most);

}  // namespace lanewise::ir
