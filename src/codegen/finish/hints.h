#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Adds what changes only speed: s_clause before runs of memory instructions on one base, s_delay_alu before
/// an instruction whose operand is still in an ALU pipeline, and a message that frees the VGPRs of a wave
/// which ends with stores outstanding.
/// Needs:  waits and hazard fixes in place, since s_clause and s_delay_alu count instructions.
/// Costs:  O(operands).
void insert_hints(mir::Function& fn);

}  // namespace lanewise::codegen
