#pragma once

#include "ir/function.h"

namespace lanewise::ir {

using LoopId = Id<struct LoopTag>;

struct Loop {
  BlockId header;
  LoopId parent;
  uint32_t depth = 1;
};

/// The natural loops of a reducible function whose blocks are all reachable.
struct LoopForest {
  IdVector<LoopId, Loop> loops;         ///< A loop comes after its parent.
  IdVector<BlockId, LoopId> innermost;  ///< None for a block in no loop.
};

/// Costs: nearly linear in blocks and edges.
LoopForest find_loops(const Function& fn);

}  // namespace lanewise::ir
