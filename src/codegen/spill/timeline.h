#pragma once

#include <vector>

#include "mir/function.h"

namespace lanewise::codegen {

/// Numbers the points of a function in the order of its code. A block has one time for its phis,
/// one for each instruction and one for its end. Control goes back in time only to a loop's header.
class Timeline {
 public:
  explicit Timeline(const mir::Function& fn);

  uint32_t start(mir::BlockId block) const { return blocks_[block].start; }
  uint32_t end(mir::BlockId block) const { return blocks_[block].end; }

  /// The header of the innermost loop around a block, or none.
  mir::BlockId loop_of(mir::BlockId block) const { return blocks_[block].loop; }
  /// None unless the block is a header.
  mir::BlockId latch_of(mir::BlockId header) const { return blocks_[header].latch; }
  mir::BlockId outer_loop(mir::BlockId header) const { return blocks_[header].outer; }

  /// Until when something written at `written` must be kept if it is read at `read` in `block`.
  uint32_t keep_until(uint32_t written, uint32_t read, mir::BlockId block) const;

 private:
  struct Times {
    uint32_t start = 0;
    uint32_t end = 0;
    mir::BlockId loop;
    mir::BlockId latch;
    mir::BlockId outer;
  };
  IdVector<mir::BlockId, Times> blocks_;
};

/// Gives things that are kept over spans of time as few places as will do.
class Spans {
 public:
  uint32_t open(uint32_t time) {
    spans_.push_back({time, time});
    return spans_.size() - 1;
  }
  uint32_t start(uint32_t span) const { return spans_[span].first; }
  void extend(uint32_t span, uint32_t time) { spans_[span].second = std::max(spans_[span].second, time); }

  struct Packing {
    std::vector<uint32_t> places;  ///< For each span.
    uint32_t count = 0;
  };
  /// Costs: O(n log n).
  Packing pack() const;

 private:
  std::vector<std::pair<uint32_t, uint32_t>> spans_;
};

}  // namespace lanewise::codegen
