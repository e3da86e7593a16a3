#pragma once

// What s_waitcnt_depctr, and the instructions that act like it, wait for.

#include <cstdint>

#include "mir/machine.h"
#include "target/model/wait_counters.h"

namespace lanewise::codegen {

namespace depctr = model::depctr;

/// Whether the instruction is an s_waitcnt_depctr that waits until this field's count is 0.
inline bool awaits(const mir::Inst& inst, uint16_t field) {
  return inst.is(isa::Op::s_waitcnt_depctr) && (inst.modifiers.offset & field) == 0;
}

/// A vector memory instruction does not issue until all VGPR writes have landed (LLVM's
/// fixVALUTransUseHazard).
inline bool awaits_vgpr_writes(const mir::Inst& inst) {
  return mir::is_vector_memory(inst.info().unit) || awaits(inst, depctr::kVaVdst);
}

}  // namespace lanewise::codegen
