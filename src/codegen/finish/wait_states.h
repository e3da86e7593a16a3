#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Puts the shortest s_nop that will do on every path before each instruction that comes too soon after
/// another. It does nothing on a processor that has no hazards of target/model/wait_states.h.
/// Needs:  allocated code with its waits, which count as wait states.
/// Leaves: no such hazard on any path, and none open at a call or a return. Instructions may be added
///         afterwards only if they start no hazard, and none may be removed but branches.
/// Costs:  O(operands) a sweep (see `rewrite_forward`), as no hazard outlasts twenty instructions.
void insert_wait_states(mir::Function& fn);

}  // namespace lanewise::codegen
