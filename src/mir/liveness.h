#pragma once

#include <vector>

#include "mir/function.h"

namespace lanewise::mir {

/// The values that live across each block's ends, each on its own bank's graph.
struct Liveness {
  IdVector<BlockId, std::vector<Value>> in;   ///< Without the block's own phis.
  IdVector<BlockId, std::vector<Value>> out;  ///< With what the successors' phis read from this block.
};

/// Walks back from each use to its def (Brandner et al., Computing Liveness Sets for SSA-Form Programs,
/// 2011). Needs: SSA form. Costs: linear in the operands and in the size of the result.
Liveness compute_liveness(const Function& fn);

/// The most registers of each file that hold live values at once, with what an instruction needs besides.
/// Costs: linear in the operands and in `live`.
RegisterCount peak_pressure(const Function& fn, const Liveness& live);

inline const std::vector<BlockId>& predecessors_for(const Block& block, Bank bank) {
  return lives_on_lane_graph(bank) ? block.lane_predecessors : block.wave_predecessors;
}

}  // namespace lanewise::mir
