#pragma once

#include "mir/function.h"
#include "target/model/timing.h"

namespace lanewise::codegen {

/// The issue cycles until the result can be read without a stall. It is 1 for what is no ALU instruction.
unsigned latency_of(const mir::Inst& inst, model::AluLatencies latencies);

/// Puts s_delay_alu before each ALU instruction that would stall in the pipeline, so that the SIMD issues
/// from another wave instead. Only dependences along the order of the code are seen. It changes only speed,
/// and does nothing where there is no s_delay_alu.
/// Needs:  waits, hazard fixes and clauses in place, since s_delay_alu counts instructions.
/// Leaves: hints that a later change of the code makes stale, but never unsafe.
/// Costs:  O(operands).
void insert_alu_delays(mir::Function& fn);

}  // namespace lanewise::codegen
