#include "mir/analysis/dominators.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lanewise::mir {

Dominators::Dominators(const Function& fn) : places_(fn.blocks.size()) {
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
    if (found) places_[block].dominator = found;
  }
  for (size_t index = places_.size(); index-- > 1;)
    places_[dominator(BlockId(index))].size += places_[BlockId(index)].size;
  IdVector<BlockId, uint32_t> numbered(places_.size(), 1);
  for (size_t index = 1; index < places_.size(); ++index) {
    Place& place = places_[BlockId(index)];
    place.entry = places_[place.dominator].entry + numbered[place.dominator];
    numbered[place.dominator] += place.size;
  }
}

void Dominators::find_loops(const Function& fn) {
  BlockId loop;
  for (const BlockId block : fn.blocks.ids()) {
    while (loop && last_of_loop(loop) < block) loop = places_[loop].outer_loop;
    Place& place = places_[block];
    for (const BlockId source : fn[block].wave_predecessors) {
      if (source >= block && (!place.last_of_loop || source > place.last_of_loop))
        place.last_of_loop = source;
    }
    if (place.last_of_loop) place.outer_loop = std::exchange(loop, block);
    place.loop = loop;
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
  for (unsigned steps = 0; loop && loop > def && steps < kMostSteps; ++steps, loop = places_[loop].outer_loop)
    end = last_of_loop(loop);
  return end;
}

}  // namespace lanewise::mir
