#pragma once

// The immediate of s_waitcnt_depctr. Clearing a field waits until that kind of ALU write has landed.

#include <cstdint>

#include "mir/machine.h"

namespace lanewise::codegen {

constexpr uint16_t kNoDependencyWait = 0xff9f;
constexpr uint16_t kValuVgprWrites = 0xf000;  ///< va_vdst
constexpr uint16_t kValuSgprWrites = 0x0e00;  ///< va_sdst
constexpr uint16_t kValuVccWrites = 0x0002;   ///< va_vcc
constexpr uint16_t kSaluSgprWrites = 0x0001;  ///< sa_sdst

inline bool awaits(const mir::Inst& inst, uint16_t field) {
  return inst.is(isa::Op::s_waitcnt_depctr) && (inst.modifiers.offset & field) == 0;
}

/// A vector memory instruction does not issue until all VGPR writes have landed.
inline bool awaits_vgpr_writes(const mir::Inst& inst) {
  return mir::is_vector_memory(inst.info().unit) || awaits(inst, kValuVgprWrites);
}

}  // namespace lanewise::codegen
