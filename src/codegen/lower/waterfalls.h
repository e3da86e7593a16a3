#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Turns each instruction with a `waterfall` (see mir/waterfall.h) into a loop. In it the instruction stands
/// without its temporaries and reads SGPRs; a pseudo instruction is left for the rest of lowering.
/// Needs:  allocated registers.
/// Leaves: the wave's graph only. No instruction has a `waterfall`.
/// Costs:  O(instructions + blocks).
void expand_waterfalls(mir::Function& fn);

}  // namespace lanewise::codegen
