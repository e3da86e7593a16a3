#pragma once

#include <vector>

#include "mir/analysis/liveness.h"
#include "mir/analysis/timeline.h"

namespace lanewise::codegen {

/// A half-open run of `mir::Timeline` times. A value leaves its register at the time of its last use.
struct Segment {
  uint32_t start = 0;
  uint32_t end = 0;

  bool operator==(const Segment&) const = default;
};

/// The live interval of each value, with its holes.
/// Costs: linear in the operands and in `live`.
class LiveIntervals {
 public:
  /// With `has_room`, some intervals are longer than they need be, where that saves wait states.
  LiveIntervals(const mir::Function& fn, const mir::Liveness& live, const mir::Timeline& timeline,
                bool has_room);

  /// In order.
  std::vector<Segment> segments(mir::Value value) const;
  uint32_t segment_count(mir::Value value) const { return intervals_[value].segment_count; }
  uint32_t end(mir::Value value) const { return intervals_[value].last.end; }
  /// The operand that defines a value.
  const mir::Operand* def(mir::Value value) const { return intervals_[value].def; }
  bool knows(mir::Value value) const { return value.index < intervals_.size(); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Interval {
    const mir::Operand* def = nullptr;
    Segment last;
    uint32_t earlier = kNone;
    uint32_t segment_count = 1;
    bool is_read = false;
  };

  void keep_unread_pieces(const mir::Block& block, uint32_t time, uint32_t end_of_time);
  void keep_addresses(const mir::Block& block, uint32_t time);
  void open(mir::Value value, Segment segment);

  IdVector<mir::Value, Interval> intervals_;
  std::vector<std::pair<Segment, uint32_t>> earlier_;  // Each with the index of the one before it.
};

}  // namespace lanewise::codegen
