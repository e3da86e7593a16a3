#pragma once

#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// Orders instructions for the best occupancy that it can reach, or the fewest spills, and then hides latency
/// with the registers which that leaves. See docs/scheduling.md.
/// Needs:  SSA form; loops are contiguous, and all other edges lead forwards.
/// Leaves: SSA form, and `fn.demand`. Reordering leaves no block with a pressure above both what it had
///         and that limit.
/// Costs:  O(n log n) in the operands, and at most four times the liveness.
void schedule(mir::Function& fn);

/// Moves reloads from scratch up and spills down, within `limit`, so that fewer are waited for one by one.
/// Needs and leaves `demand`, and SSA form with spills. Costs: O(n log n) in the blocks that have any.
void schedule_reloads(mir::Function& fn, mir::Demand& demand, mir::RegisterCount limit);

}  // namespace lanewise::codegen
