#pragma once

#include <array>
#include <vector>

#include "mir/function.h"

namespace lanewise::mir {

/// The values that live across each block's ends, each on its own bank's graph. The lists are sorted.
struct Liveness {
  IdVector<BlockId, std::span<const Value>> in;   ///< Without the block's own phis.
  IdVector<BlockId, std::span<const Value>> out;  ///< With what the successors' phis read from this block.
  Arena lists;
};

/// Walks back from each use to its def (Brandner et al., Computing Liveness Sets for SSA-Form Programs,
/// 2011), for 64 values at a time.
/// Needs: SSA form.
/// Costs: linear in the operands and in the size of the result.
Liveness compute_liveness(const Function& fn);

inline const EdgeList& predecessors_for(const Block& block, Bank bank) {
  return lives_on_lane_graph(bank) ? block.lane_predecessors : block.wave_predecessors;
}

/// An edge on one bank's graph, seen from its source.
struct Link {
  BlockId target;
  uint32_t index = 0;  ///< Among the target's predecessors, and so among its phis' uses.
};

/// The edges out of each block on one bank's graph.
class Links {
 public:
  Links(const Function& fn, Bank bank);
  std::span<const Link> operator[](BlockId block) const {
    return std::span(links_[block]).first(links_[block][1].target ? 2 : links_[block][0].target ? 1 : 0);
  }

 private:
  IdVector<BlockId, std::array<Link, 2>> links_;
};

}  // namespace lanewise::mir
