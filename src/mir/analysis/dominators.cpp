#include "mir/analysis/dominators.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lanewise::mir {

Dominators::Dominators(const Function& fn) : nodes_(fn.blocks.size()) {
  find_dominators(fn);
  find_loops(fn);
}

void Dominators::find_dominators(const Function& fn) {
  for (const BlockId block : fn.blocks.ids()) {
    BlockId found;
    for (const auto* sources : {&fn[block].wave_predecessors, &fn[block].lane_predecessors}) {
      for (BlockId source : *sources | std::views::reverse) {
        if (source >= block) continue;
        if (!found) found = source;
        for (unsigned steps = 0; found != source && steps < kMostSteps; ++steps) {
          BlockId& lower = found > source ? found : source;
          lower = dominator(lower);
        }
        if (found != source) found = BlockId(0);
      }
    }
    if (found) nodes_[block].dominator = found;
  }
  for (size_t index = nodes_.size(); index-- > 1;)
    nodes_[dominator(BlockId(index))].size += nodes_[BlockId(index)].size;
  IdVector<BlockId, uint32_t> numbered(nodes_.size(), 1);
  for (size_t index = 1; index < nodes_.size(); ++index) {
    Node& node = nodes_[BlockId(index)];
    node.entry = nodes_[node.dominator].entry + numbered[node.dominator];
    numbered[node.dominator] += node.size;
  }
}

void Dominators::find_loops(const Function& fn) {
  BlockId loop;
  for (const BlockId block : fn.blocks.ids()) {
    while (loop && last_of_loop(loop) < block) loop = nodes_[loop].outer_loop;
    Node& node = nodes_[block];
    for (const BlockId source : fn[block].wave_predecessors) {
      if (source >= block && (!node.last_of_loop || source > node.last_of_loop)) node.last_of_loop = source;
    }
    if (node.last_of_loop) node.outer_loop = std::exchange(loop, block);
    node.loop = loop;
  }
}

BlockId Dominators::common_dominator(BlockId left, BlockId right) const {
  if (!left || !right) return left ? left : right;
  BlockId above = std::min(left, right);
  for (unsigned steps = 0; steps < kMostSteps; ++steps, above = dominator(above)) {
    if (dominates(above, std::max(left, right))) return above;
  }
  return BlockId(0);
}

BlockId Dominators::end_of_life(BlockId def, BlockId use) const {
  BlockId end = use;
  BlockId loop = loop_of(use);
  for (unsigned steps = 0; loop && loop > def && steps < kMostSteps; ++steps, loop = nodes_[loop].outer_loop)
    end = last_of_loop(loop);
  return end;
}

}  // namespace lanewise::mir
