#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Turns each instruction with a `waterfall` (see mir/waterfall.h) into a loop. In it the instruction stands
/// without its temporaries and reads SGPRs; a pseudo instruction is left for the rest of lowering.
/// Needs:  allocated registers.
/// Leaves: no `waterfall`. If there was one, also no phis, and the wave's graph only.
/// Costs:  O(instructions + blocks).
void expand_waterfalls(mir::Function& fn);

}  // namespace lanewise::codegen
