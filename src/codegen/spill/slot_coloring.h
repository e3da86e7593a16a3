#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "mir/operand.h"

namespace lanewise::codegen {

/// Slot colouring: packs live intervals into as few numbered slots as a linear scan finds. Halves share
/// slots with halves, and bytes with bytes.
class SlotColoring {
 public:
  uint32_t open(uint32_t time, unsigned bytes = mir::kRegisterBytes) {
    intervals_.push_back({time, time, bytes});
    return intervals_.size() - 1;
  }
  uint32_t start(uint32_t interval) const { return intervals_[interval].start; }
  void extend(uint32_t interval, uint32_t time) {
    intervals_[interval].start = std::min(intervals_[interval].start, time);
    intervals_[interval].end = std::max(intervals_[interval].end, time);
  }

  /// Asks that `next` get the slot after that of `interval`. The first request wins, for up to four in a row.
  void link(uint32_t interval, uint32_t next);

  struct Result {
    std::vector<uint32_t> slots;  ///< For each interval.
    std::vector<uint8_t> bytes;   ///< Where in its slot each starts.
    uint32_t count = 0;
  };
  /// Costs: O(n log n).
  Result color() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint32_t kLongestRun = 4;  // The dwords of the widest scratch access.

  struct Interval {
    uint32_t start;
    uint32_t end;
    uint32_t bytes;
    uint32_t previous = kNone;
    uint32_t next = kNone;
  };
  void color(unsigned bytes, Result& result) const;

  std::vector<Interval> intervals_;
};

}  // namespace lanewise::codegen
