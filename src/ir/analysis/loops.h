#pragma once

#include "ir/function.h"

namespace lanewise::ir {

using LoopId = Id<struct LoopTag>;

struct Loop {
  BlockId header;
  LoopId parent;
  uint32_t depth = 1;
  /// It and the loops within it are `size` loops from `first` in a pre-order of the forest.
  uint32_t first = 0;
  uint32_t size = 1;

  bool operator==(const Loop&) const = default;
};

/// The natural loops of a reducible function, and how they nest.
struct LoopForest {
  IdVector<LoopId, Loop> loops;         ///< A loop comes after its parent.
  IdVector<BlockId, LoopId> innermost;  ///< None for a block in no loop.

  bool is_header(BlockId block) const { return innermost[block] && loops[innermost[block]].header == block; }

  /// In constant time. No loop stands for the whole function.
  bool contains(LoopId loop, BlockId block) const {
    if (!loop) return true;
    const LoopId inner = innermost[block];
    return inner && loops[inner].first - loops[loop].first < loops[loop].size;
  }

  /// The innermost loop that defines a value. None for a constant, and for a value outside all loops.
  LoopId loop_of(const Inst& inst) const { return inst.block ? innermost[inst.block] : LoopId(); }

  bool operator==(const LoopForest&) const = default;
};

/// Needs: sorted blocks.
/// Costs: nearly linear in blocks and edges.
LoopForest find_loops(const Function& fn);

}  // namespace lanewise::ir
