#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Expands pseudo instructions into real ones: parallel copies, spills, reloads, calls, lane tables and
/// opaque assembly.
/// Needs:  allocated code without waterfalls.
/// Leaves: no phis, no lane edges, and no pseudo instruction but `fence` and `schedule_barrier`.
/// Costs:  linear.
void lower(mir::Function& fn);

}  // namespace lanewise::codegen
