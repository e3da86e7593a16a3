#include "codegen/spill/slot_coloring.h"

#include <functional>
#include <map>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

#include "support/bits.h"

namespace lanewise::codegen {
namespace {

template <typename T>
using LowestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Linked intervals, which are kept together for as long as any of them.
struct Run {
  uint32_t start;
  uint32_t end;
  uint32_t first;
  uint32_t length = 0;
};

/// Gives out the lowest of the shortest gaps that will do, and joins gaps that touch.
class FreeSlots {
 public:
  uint32_t take(uint32_t length) {
    const auto found = by_length_.lower_bound({length, 0});
    if (found == by_length_.end()) return std::exchange(end_, end_ + length);
    const auto [room, slot] = *found;
    remove(by_slot_.find(slot));
    if (room > length) add(slot + length, room - length);
    return slot;
  }

  void give_back(uint32_t slot, uint32_t length) {
    if (const auto above = by_slot_.find(slot + length); above != by_slot_.end()) length += remove(above);
    if (auto below = by_slot_.lower_bound(slot); below != by_slot_.begin()) {
      if (--below; below->first + below->second == slot) {
        slot = below->first;
        length += remove(below);
      }
    }
    if (slot + length == end_) {
      end_ = slot;
    } else {
      add(slot, length);
    }
  }

 private:
  void add(uint32_t slot, uint32_t length) {
    by_slot_.emplace(slot, length);
    by_length_.emplace(length, slot);
  }
  uint32_t remove(std::map<uint32_t, uint32_t>::iterator gap) {
    const uint32_t length = gap->second;
    by_length_.erase({length, gap->first});
    by_slot_.erase(gap);
    return length;
  }

  std::map<uint32_t, uint32_t> by_slot_;
  std::set<std::pair<uint32_t, uint32_t>> by_length_;
  uint32_t end_ = 0;  // All from here on are free.
};

}  // namespace

void SlotColoring::link(uint32_t interval, uint32_t next) {
  if (intervals_[interval].next != kNone || intervals_[next].previous != kNone) return;
  uint32_t length = 0;
  for (uint32_t member = interval; member != kNone; member = intervals_[member].previous, ++length) {
    if (member == next) return;
  }
  for (uint32_t member = next; member != kNone; member = intervals_[member].next) ++length;
  if (length > kLongestRun) return;
  intervals_[interval].next = next;
  intervals_[next].previous = interval;
}

SlotColoring::Result SlotColoring::color() const {
  Result result{std::vector<uint32_t>(intervals_.size()), std::vector<uint8_t>(intervals_.size())};
  for (const unsigned bytes : {mir::kRegisterBytes, 2U, 1U}) color(bytes, result);
  return result;
}

/// Puts the intervals of one width after the slots that are taken.
void SlotColoring::color(unsigned bytes, Result& result) const {
  std::vector<Run> runs;
  for (uint32_t first = 0; first < intervals_.size(); ++first) {
    if (intervals_[first].previous != kNone || intervals_[first].bytes != bytes) continue;
    Run& run = runs.emplace_back(UINT32_MAX, 0, first);
    for (uint32_t interval = first; interval != kNone; interval = intervals_[interval].next)
      run = {std::min(run.start, start(interval)), std::max(run.end, intervals_[interval].end), first,
             run.length + 1};
  }
  std::ranges::stable_sort(runs, {}, &Run::start);

  const uint32_t base = result.count * mir::kRegisterBytes;
  LowestFirst<std::tuple<uint32_t, uint32_t, uint32_t>> busy;  // Until when, where and how long.
  FreeSlots slots;
  for (const Run& run : runs) {
    for (; !busy.empty() && get<0>(busy.top()) < run.start; busy.pop())
      slots.give_back(get<1>(busy.top()), get<2>(busy.top()));
    uint32_t slot = slots.take(run.length);
    result.count =
        std::max<uint32_t>(result.count, divide_up(base + (slot + run.length) * bytes, mir::kRegisterBytes));
    busy.emplace(run.end, slot, run.length);
    for (uint32_t interval = run.first; interval != kNone; interval = intervals_[interval].next) {
      const uint32_t place = base + slot++ * bytes;
      result.slots[interval] = place / mir::kRegisterBytes;
      result.bytes[interval] = place % mir::kRegisterBytes;
    }
  }
}

}  // namespace lanewise::codegen
