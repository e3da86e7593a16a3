#pragma once

#include <vector>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"

namespace lanewise::ir {

/// The order in which a wave visits blocks, which linearises the control flow. Only back edges lead
/// backwards. A loop is contiguous and ends in its latch. With each loop taken as one block, the blocks that
/// a block dominates follow it directly.
struct BlockOrder {
  std::vector<BlockId> blocks;
  IdVector<BlockId, uint32_t> position;
  /// Where the block is a reconvergence point, the earlier block in its loop whose lanes, and no others, all
  /// arrive here.
  IdVector<BlockId, BlockId> rejoins;
  IdVector<LoopId, uint32_t> latch_position;

  /// The position after the last block, where `ret` leads.
  uint32_t end() const { return blocks.size(); }

  bool operator==(const BlockOrder&) const = default;
};

/// Needs: the normal form of legalize/normalize/normal_form.h.
/// Costs: linear in blocks and edges, plus the loops that each exit leaves.
BlockOrder order_blocks(const Function& fn, const LoopForest& forest, const Dominators& dominators);

}  // namespace lanewise::ir
