#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// The dominator tree, by Semi-NCA (Georgiadis, 2005).
/// Costs: nearly linear in blocks and edges.
class Dominators {
 public:
  explicit Dominators(const Function& fn);

  bool reachable(BlockId block) const { return nodes_[block].size != 0; }

  /// The immediate dominator; none for the entry and for unreachable blocks.
  BlockId parent(BlockId block) const { return nodes_[block].parent; }

  /// Of two reachable blocks. A block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return nodes_[below].first - nodes_[above].first < nodes_[above].size;
  }

  /// The reachable blocks, each followed by those that it dominates.
  std::vector<BlockId> pre_order() const;

  bool operator==(const Dominators&) const = default;

 private:
  struct Node {
    BlockId parent;
    uint32_t first = 0;  // The subtree's range in a pre-order of the tree.
    uint32_t size = 0;

    bool operator==(const Node&) const = default;
  };
  IdVector<BlockId, Node> nodes_;
};

}  // namespace lanewise::ir
