#include "codegen/spill/timeline.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace lanewise::codegen {

using mir::BlockId;

Timeline::Timeline(const mir::Function& fn) : blocks_(fn.blocks.size()) {
  uint32_t time = 0;
  BlockId loop;
  for (const BlockId block : fn.blocks.ids()) {
    while (loop && latch_of(loop) < block) loop = outer_loop(loop);
    Times& times = blocks_[block];
    for (const BlockId source : fn[block].wave_predecessors) {
      if (source < block) continue;
      times.latch = source;
      times.outer = loop;
      loop = block;
    }
    times.loop = loop;
    times.start = time;
    times.end = time + fn[block].insts.size() + 1;
    time = times.end + 1;
  }
}

uint32_t Timeline::keep_until(uint32_t written, uint32_t read, BlockId block) const {
  for (BlockId loop = loop_of(block); loop && start(loop) > written; loop = outer_loop(loop))
    read = end(latch_of(loop));
  return read;
}

Spans::Packing Spans::pack() const {
  std::vector<uint32_t> order(spans_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t span) { return start(span); });

  Packing packing{std::vector<uint32_t>(spans_.size())};
  using Busy = std::pair<uint32_t, uint32_t>;  // Until when, and which place.
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> idle;
  for (const uint32_t span : order) {
    for (; !busy.empty() && busy.top().first < start(span); busy.pop()) idle.push(busy.top().second);
    if (idle.empty()) idle.push(packing.count++);
    packing.places[span] = idle.top();
    busy.emplace(spans_[span].second, idle.top());
    idle.pop();
  }
  return packing;
}

}  // namespace lanewise::codegen
