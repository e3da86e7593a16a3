#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Dominators and loops over the wave's and the lane's edges together, so what holds here holds on both
/// graphs. A search that takes too long ends at the entry block, which is true of any block and says the
/// least.
/// Needs: loops are contiguous, and all other edges lead forwards.
/// Costs: linear.
class Dominators {
 public:
  explicit Dominators(const Function& fn);

  BlockId dominator(BlockId block) const { return places_[block].dominator; }
  bool dominates(BlockId above, BlockId below) const {
    return places_[below].entry - places_[above].entry < places_[above].size;
  }
  /// Either may be none.
  BlockId common_dominator(BlockId left, BlockId right) const;

  /// The header of the innermost loop around the block, or none.
  BlockId loop_of(BlockId block) const { return places_[block].loop; }
  BlockId outer_loop(BlockId header) const { return places_[header].outer_loop; }
  BlockId last_of_loop(BlockId header) const { return places_[header].last_of_loop; }

  /// The last block in which a value from `def` is live because of a use in `use`.
  BlockId end_of_life(BlockId def, BlockId use) const;

  static constexpr unsigned kMostSteps = 64;

 private:
  struct Place {
    BlockId dominator{0};
    uint32_t entry = 0;  // Its subtree is numbered from here.
    uint32_t size = 1;
    BlockId loop;
    BlockId outer_loop;  // These two are a header's.
    BlockId last_of_loop;
  };

  void find_dominators(const Function& fn);
  void find_loops(const Function& fn);

  IdVector<BlockId, Place> places_;
};

}  // namespace lanewise::mir
