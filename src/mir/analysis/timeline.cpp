#include "mir/analysis/timeline.h"

namespace lanewise::mir {

Timeline::Timeline(const Function& fn) : blocks_(fn.blocks.size()) {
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

}  // namespace lanewise::mir
