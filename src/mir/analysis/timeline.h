#pragma once

#include <vector>

#include "mir/function.h"

namespace lanewise::mir {

/// Numbers the points of a function in the order of its code. A block has one time for its phis,
/// one for each instruction and one for its end. Control goes back in time only to a loop's header.
class Timeline {
 public:
  explicit Timeline(const Function& fn);

  uint32_t start(BlockId block) const { return blocks_[block].start; }
  uint32_t end(BlockId block) const { return blocks_[block].end; }

  /// The header of the innermost loop around a block, or none.
  BlockId loop_of(BlockId block) const { return blocks_[block].loop; }
  /// None unless the block is a header.
  BlockId latch_of(BlockId header) const { return blocks_[header].latch; }
  BlockId outer_loop(BlockId header) const { return blocks_[header].outer; }

  /// Until when something written at `written` must be kept if it is read at `read` in `block`.
  uint32_t keep_until(uint32_t written, uint32_t read, BlockId block) const;

 private:
  struct Times {
    uint32_t start = 0;
    uint32_t end = 0;
    BlockId loop;
    BlockId latch;
    BlockId outer;
  };
  IdVector<BlockId, Times> blocks_;
};

}  // namespace lanewise::mir
