#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Separates the instructions that the hardware does not interlock, on every path, for each hazard that
/// the processor's features name: a transcendental's result read early, a permlane after v_cmpx, dependent
/// WMMAs and, in wave64, partial forwarding and a lane mask rewritten and read.
/// Needs:  allocated code with its waits. Only scalar hints and branches may be added afterwards.
/// Costs:  O(operands) a sweep (see `rewrite_forward`), as the state that flows has a bounded size.
void fix_hazards(mir::Function& fn);

}  // namespace lanewise::codegen
