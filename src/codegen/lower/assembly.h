#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Turns each statement of mir/assembly.h into its instructions, with a block for each of its labels, so that
/// the later passes add waits and hazard fixes as for any other code.
/// Needs:  allocated code without phis.
/// Costs:  linear, and nothing in a function without such statements.
void expand_assembly(mir::Function& fn);

}  // namespace lanewise::codegen
