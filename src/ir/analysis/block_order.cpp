#include "ir/analysis/block_order.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lanewise::ir {
namespace {

/// The dominator tree with a node for each loop: its first child is the header, and its other
/// children are the blocks after the loop that a block within it dominates.
class CollapsedTree {
 public:
  struct Node {
    uint32_t first_child = kNone;
    uint32_t next_sibling = kNone;
  };
  static constexpr uint32_t kNone = UINT32_MAX;

  CollapsedTree(const Function& fn, const LoopForest& forest, const Dominators& dominators)
      : block_count_(fn.blocks.size()), nodes_(block_count_ + forest.loops.size()) {
    for (BlockId block(block_count_ - 1); block != kEntry; --block.index) {
      uint32_t node = block.index;
      LoopId level = forest.innermost[block];
      if (forest.is_header(block)) {
        adopt(node_of(level), node);
        node = node_of(level);
        level = forest.loops[level].parent;
      }
      const BlockId dominator = dominators.parent(block);
      uint32_t parent = dominator.index;
      for (LoopId loop = forest.innermost[dominator]; loop != level; loop = forest.loops[loop].parent) {
        parent = node_of(loop);
      }
      adopt(parent, node);
    }
  }

  const Node& operator[](uint32_t node) const { return nodes_[node]; }
  bool is_block(uint32_t node) const { return node < block_count_; }

 private:
  uint32_t node_of(LoopId loop) const { return block_count_ + loop.index; }

  void adopt(uint32_t parent, uint32_t child) {
    nodes_[child].next_sibling = std::exchange(nodes_[parent].first_child, child);
  }

  uint32_t block_count_;
  std::vector<Node> nodes_;
};

/// Calls `enter(node)` and `leave(node)` around each subtree.
template <typename Enter, typename Leave>
void walk(const CollapsedTree& tree, Enter enter, Leave leave) {
  std::vector<uint32_t> path;
  uint32_t next = kEntry.index;
  do {
    if (next != CollapsedTree::kNone) {
      enter(next);
      path.push_back(next);
      next = tree[next].first_child;
    } else {
      leave(path.back());
      next = tree[path.back()].next_sibling;
      path.pop_back();
    }
  } while (!path.empty());
}

/// A block rejoins its parent in the tree if no edge from between the two leads past it.
void find_rejoins(const Function& fn, const CollapsedTree& tree, BlockOrder& order) {
  struct Region {
    BlockId anchor;
    uint32_t furthest_target;
  };
  std::vector<Region> regions;
  const auto enter = [&](uint32_t node) {
    if (!tree.is_block(node)) {
      regions.push_back({regions.back().anchor, 0});  // A loop's parent is its preheader.
      return;
    }
    const BlockId block(node);
    if (!regions.empty() && regions.back().furthest_target <= order.position[block]) {
      order.rejoins[block] = regions.back().anchor;
    }
    uint32_t furthest = fn[block].successors.empty() ? order.end() : 0;
    for (const BlockId next : fn[block].successors) furthest = std::max(furthest, order.position[next]);
    regions.push_back({block, furthest});
  };
  const auto leave = [&](uint32_t /*node*/) {
    const uint32_t furthest = regions.back().furthest_target;
    regions.pop_back();
    if (!regions.empty()) regions.back().furthest_target = std::max(regions.back().furthest_target, furthest);
  };
  walk(tree, enter, leave);
}

}  // namespace

BlockOrder order_blocks(const Function& fn, const LoopForest& forest, const Dominators& dominators) {
  const CollapsedTree tree(fn, forest, dominators);
  BlockOrder order;
  order.position.resize(fn.blocks.size());
  order.rejoins.resize(fn.blocks.size());
  const auto place = [&](uint32_t node) {
    if (!tree.is_block(node)) return;
    order.position[BlockId(node)] = order.blocks.size();
    order.blocks.emplace_back(node);
  };
  walk(tree, place, [](uint32_t /*node*/) {});
  find_rejoins(fn, tree, order);

  for (const LoopId loop : forest.loops.ids()) {
    const std::vector<BlockId>& sources = fn[forest.loops[loop].header].predecessors;
    LW_ASSERT(sources.size() == 2);
    const uint32_t latch = std::max(order.position[sources[0]], order.position[sources[1]]);
    LW_ASSERT(forest.innermost[order.blocks[latch]] == loop);
    order.latch_position.push_back(latch);
  }
  return order;
}

}  // namespace lanewise::ir
