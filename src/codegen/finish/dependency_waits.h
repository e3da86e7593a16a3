#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Resolves the hazards that no count of instructions does, with s_waitcnt_depctr or a VALU instruction
/// between the two. It does nothing on a processor without any of them: see the hazards in target/feature.h.
/// Needs:  allocated code with its waits.
/// Leaves: no such hazard on any path, and none open at a call or a return. Only scalar hints and branches
///         may be added afterwards.
/// Costs:  O(operands) a sweep (see `rewrite_forward`), as the state that flows has a bounded size.
void insert_dependency_waits(mir::Function& fn);

}  // namespace lanewise::codegen
