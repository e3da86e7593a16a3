#include "codegen/allocate/live_intervals.h"

#include <algorithm>

#include "codegen/allocate/matrix_regions.h"
#include "mir/machine.h"

namespace lanewise::codegen {

using mir::Operand;
using mir::Value;

LiveIntervals::LiveIntervals(const mir::Function& fn, const mir::Liveness& live,
                             const mir::Timeline& timeline, bool has_room)
    : intervals_(fn.values.size()) {
  const auto define = [&](const mir::Inst& inst, uint32_t time) {
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values())
        intervals_[value] = {&def, {time - (def.early_clobber ? 1 : 0), time + 1}};
    }
  };
  const auto read = [&](Value value, uint32_t time) {
    intervals_[value].last.end = time;
    intervals_[value].is_read = true;
  };
  for (const mir::BlockId block : fn.blocks.ids()) {
    uint32_t time = timeline.start(block);
    for (const Value value : live.in[block]) open(value, {time, time + 1});
    for (const mir::Inst* phi : fn[block].phis) define(*phi, time);
    for (const mir::Inst* inst : mir::walk(fn, fn[block])) {
      ++time;
      mir::for_each_value(inst->uses(), [&](Value value) { read(value, time); });
      define(*inst, time);
    }
    for (const Value value : live.out[block]) read(value, timeline.end(block) + 1);
    keep_unread_pieces(fn[block], timeline.start(block), timeline.end(mir::BlockId(fn.blocks.size() - 1)));
    if (has_room && fn.target.may_replay() && multiplies(fn[block]))
      keep_addresses(fn[block], timeline.start(block));
  }
}

/// Extends the unread pieces of a wide load until another piece is read. Whatever took such a register
/// earlier would have to wait for the load.
void LiveIntervals::keep_unread_pieces(const mir::Block& block, uint32_t time, uint32_t end_of_time) {
  constexpr uint32_t kLongestWait = 64;  // In instructions: a guess at when the load has arrived anyway.
  const uint32_t block_end = time + block.insts.size();
  for (const mir::Inst* inst : block.insts) {
    ++time;
    if (inst->def_count == 0 || inst->def().dwords == 1 || !inst->has(isa::Trait::loads)) continue;
    const auto is_unread = [&](Value value) { return !intervals_[value].is_read; };
    uint32_t arrival = std::min(time + kLongestWait, end_of_time);
    for (const Value value : inst->def().values()) {
      if (!is_unread(value) && intervals_[value].last.end <= block_end)
        arrival = std::min(arrival, intervals_[value].last.end);
    }
    for (const Value value : inst->def().values()) {
      if (is_unread(value)) intervals_[value].last.end = arrival;
    }
  }
}

/// Extends the vector addresses of a run of loads to its end. A page fault issues the whole run again, so a
/// load that overwrote one would need an s_nop to break the run.
void LiveIntervals::keep_addresses(const mir::Block& block, uint32_t time) {
  const auto loads = [](const mir::Inst* inst) {
    return inst->has(isa::Trait::loads) &&
           (inst->info().unit == isa::Unit::vmem || inst->info().unit == isa::Unit::flat);
  };
  for (auto first = block.insts.begin(); first != block.insts.end();) {
    const auto last = std::find_if_not(first, block.insts.end(), loads);
    const uint32_t end = time + 1 + (last - block.insts.begin());
    for (const mir::Inst* inst : std::span(first, last - first > 1 ? last : first)) {
      for (const Operand& use : inst->uses()) {
        if (use.dwords > 2 || &use == mir::tied_use(*inst)) continue;
        for (const Value value : use.values())
          intervals_[value].last.end = std::max(intervals_[value].last.end, end);
      }
    }
    first = std::find_if(last, block.insts.end(), loads);
  }
}

void LiveIntervals::open(Value value, Segment segment) {
  Interval& interval = intervals_[value];
  if (interval.last.end != segment.start) {
    earlier_.emplace_back(interval.last, interval.earlier);
    interval.earlier = earlier_.size() - 1;
    interval.last.start = segment.start;
    ++interval.segment_count;
  }
  interval.last.end = segment.end;
}

std::vector<Segment> LiveIntervals::segments(Value value) const {
  size_t count = segment_count(value);
  std::vector<Segment> segments(count, intervals_[value].last);
  for (uint32_t index = intervals_[value].earlier; index != kNone; index = earlier_[index].second)
    segments[--count - 1] = earlier_[index].first;
  return segments;
}

}  // namespace lanewise::codegen
