#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Turns a tail call into a jump that hands the return address on, where the wave would do nothing after the
/// call but return its results. That excludes a call while other lanes wait, since exec must be restored for
/// them.
/// Needs:  SSA form without dead code.
/// Leaves: an s_setpc_b64 whose further uses are the return address and the arguments.
/// Costs:  linear, but for the phi operands that are dropped.
mir::Preserved jump_to_tail_callees(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
