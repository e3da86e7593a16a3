#pragma once

// Walking and editing the control-flow graph. Every edit keeps phis in step with predecessors.

#include <span>
#include <vector>

#include "ir/function.h"

namespace lanewise::ir {

/// The reachable blocks. Where there is a choice, a block's first successor comes first.
std::vector<BlockId> reverse_post_order(const Function& fn);

/// Drops unreachable blocks and renumbers the others in reverse post-order. In a reducible
/// function, an edge is then a back edge exactly when it does not lead to a higher id.
void sort_blocks(Function& fn);

std::span<const Value> phis(const Function& fn, BlockId block);

/// Makes an instruction and lists it last in `block`, without folding.
Value append(Function& fn, BlockId block, Op op, Type type, std::span<const Value> operands = {},
             Payload payload = {});

/// Makes a phi and lists it first in `block`.
Value add_phi(Function& fn, BlockId block, Type type, std::span<const Value> operands);

/// Forgets the predecessors whose entry in `dropped` is set, with their phi operands. The caller
/// edits their successors.
void drop_predecessors(Function& fn, BlockId block, std::span<const uint8_t> dropped);

/// Leads the edges whose entry in `chosen` is set through one new block, which becomes the last
/// predecessor of `block`. Edges from one predecessor must be chosen alike.
BlockId split_predecessors(Function& fn, BlockId block, std::span<const uint8_t> chosen);

}  // namespace lanewise::ir
