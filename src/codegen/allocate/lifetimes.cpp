#include "codegen/allocate/lifetimes.h"

#include <algorithm>

#include "mir/walk.h"

namespace lanewise::codegen {

using mir::Operand;
using mir::Value;

Lifetimes::Lifetimes(const mir::Function& fn, const mir::Liveness& live, const mir::Timeline& timeline)
    : lives_(fn.values.size()) {
  const auto define = [&](const mir::Inst& inst, uint32_t time) {
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values())
        lives_[value] = {&def, {time - (def.early_clobber ? 1 : 0), time + 1}};
    }
  };
  const auto read = [&](Value value, uint32_t time) {
    lives_[value].last.end = time;
    lives_[value].is_read = true;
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
  }
}

/// Whatever took the register of a load's unread piece would have to wait for the load.
void Lifetimes::keep_unread_pieces(const mir::Block& block, uint32_t time, uint32_t end_of_time) {
  constexpr uint32_t kLongestWait = 64;
  const uint32_t block_end = time + block.insts.size();
  for (const mir::Inst* inst : block.insts) {
    ++time;
    if (inst->def_count == 0 || inst->def().dwords == 1 || !inst->has(isa::Trait::loads)) continue;
    const auto is_unread = [&](Value value) { return !lives_[value].is_read; };
    uint32_t arrival = std::min(time + kLongestWait, end_of_time);
    for (const Value value : inst->def().values()) {
      if (!is_unread(value) && lives_[value].last.end <= block_end)
        arrival = std::min(arrival, lives_[value].last.end);
    }
    for (const Value value : inst->def().values()) {
      if (is_unread(value)) lives_[value].last.end = arrival;
    }
  }
}

void Lifetimes::open(Value value, Segment segment) {
  Life& life = lives_[value];
  if (life.last.end != segment.start) {
    earlier_.emplace_back(life.last, life.earlier);
    life.earlier = earlier_.size() - 1;
    life.last.start = segment.start;
  }
  life.last.end = segment.end;
}

std::vector<Segment> Lifetimes::segments(Value value) const {
  size_t count = 1;
  for (uint32_t index = lives_[value].earlier; index != kNone; index = earlier_[index].second) ++count;
  std::vector<Segment> segments(count, lives_[value].last);
  for (uint32_t index = lives_[value].earlier; index != kNone; index = earlier_[index].second)
    segments[--count - 1] = earlier_[index].first;
  return segments;
}

}  // namespace lanewise::codegen
