#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Keeps only the blocks of `order`, renumbered in that order. No kept block may refer to another.
void reorder_blocks(Function& fn, std::span<const BlockId> order);

/// Drops the phis and the lane's graph. In allocated code they have done their work: each phi's operands
/// arrive in its own register or slot.
void leave_ssa(Function& fn);

/// The index of a block's first branch, or of its s_endpgm.
size_t first_terminator(const Block& block);

/// The index from which exec holds the block's own lanes: past the write that gives it them, if it has one.
size_t body_start(const Block& block);

/// The index before which all of a block's lanes are still on: its first `lane_edge`, or its terminator.
size_t end_of_lanes(const Block& block);

}  // namespace lanewise::mir
