#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Dominators and loops over the wave's and the lane's edges together, so what holds here holds on both
/// graphs. A walk up the tree that exceeds `kMostSteps` answers with the entry block: that dominates
/// every block, so the answer is safe but imprecise.
/// Needs: loops are contiguous, and all other edges lead forwards.
/// Costs: linear.
class Dominators {
 public:
  explicit Dominators(const Function& fn);
  bool operator==(const Dominators&) const = default;

  BlockId dominator(BlockId block) const { return nodes_[block].dominator; }
  bool dominates(BlockId above, BlockId below) const {
    return nodes_[below].entry - nodes_[above].entry < nodes_[above].size;
  }
  /// Either may be none.
  BlockId common_dominator(BlockId left, BlockId right) const;

  /// The header of the innermost loop around the block, or none.
  BlockId loop_of(BlockId block) const { return nodes_[block].loop; }
  BlockId outer_loop(BlockId header) const { return nodes_[header].outer_loop; }
  BlockId last_of_loop(BlockId header) const { return nodes_[header].last_of_loop; }

  /// The last block in which a value from `def` is live because of a use in `use`.
  BlockId end_of_life(BlockId def, BlockId use) const;

  /// Bounds each walk up the tree, which keeps deeply nested input linear.
  static constexpr unsigned kMostSteps = 64;

 private:
  struct Node {
    BlockId dominator{0};
    uint32_t entry = 0;  // Its subtree is numbered from here.
    uint32_t size = 1;
    BlockId loop;
    BlockId outer_loop;  // These two are a header's.
    BlockId last_of_loop;

    bool operator==(const Node&) const = default;
  };

  void find_dominators(const Function& fn);
  void find_loops(const Function& fn);

  IdVector<BlockId, Node> nodes_;
};

}  // namespace lanewise::mir
