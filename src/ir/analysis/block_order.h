#pragma once

#include <vector>

#include "ir/analysis/loops.h"

namespace lanewise::ir {

/// The order in which a wave visits blocks. Only back edges lead backwards; a loop is contiguous and
/// ends in its latch; and, with each loop taken as one block, what a block dominates directly follows it.
struct BlockOrder {
  std::vector<BlockId> blocks;
  IdVector<BlockId, uint32_t> position;
  /// An earlier block in the same loop such that exactly the lanes that leave it arrive here, if there is
  /// one.
  IdVector<BlockId, BlockId> rejoins;
  IdVector<LoopId, uint32_t> latch_position;

  /// The position after the last block, where `ret` leads.
  uint32_t end() const { return blocks.size(); }
};

/// Needs: opt's normal form.
/// Costs: linear in blocks and edges, plus the loops that each exit leaves.
BlockOrder order_blocks(const Function& fn, const LoopForest& forest);

}  // namespace lanewise::ir
