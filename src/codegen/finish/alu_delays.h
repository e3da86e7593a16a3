#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Puts s_delay_alu before each ALU instruction that would stall in the pipeline, so that the SIMD issues
/// from another wave instead. Only dependences along the order of the code are seen.
/// Costs: O(operands).
void insert_alu_delays(mir::Function& fn);

}  // namespace lanewise::codegen
