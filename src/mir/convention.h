#pragma once

// The registers of LLVM's calling convention for AMDGPU. docs/calls.md has the whole convention.

#include "mir/function.h"

namespace lanewise::mir {

constexpr isa::Reg kFirstImplicitInput = isa::sgpr(4);
constexpr isa::Reg kWorkItemIdsInput = isa::vgpr(31);
constexpr isa::Reg kReturnAddress = isa::sgpr(30);
constexpr isa::Reg kStackPointer = isa::sgpr(32);
constexpr isa::Reg kFramePointer = isa::sgpr(33);
/// Keeps the stack pointer that a function was called with, if its frame pointer is aligned further.
constexpr isa::Reg kBasePointer = isa::sgpr(34);
/// Caller-saved, and never an argument.
constexpr isa::Reg kLongBranchPair = isa::sgpr(46);
constexpr unsigned kStackAlign = 16;

/// Arguments in SGPRs go round the implicit inputs.
constexpr isa::Reg scalar_argument(unsigned index) { return isa::sgpr(index < 4 ? index : index + 12); }

/// Callee-saved registers alternate with the others in runs of eight.
constexpr bool is_callee_saved(isa::Reg reg) {
  if (reg.is_vgpr()) {
    const unsigned number = reg.code - isa::vgpr(0).code;
    return number >= 40 && number / 8 % 2 == 1;
  }
  return reg >= kStackPointer && reg < isa::kVcc && (reg >= isa::sgpr(96) || reg.code / 8 % 2 == 0);
}

/// A jump to another function, or back to one. A branch within the function has a target block instead.
inline bool leaves_function(const Inst& inst) {
  return inst.is(isa::Op::s_swappc_b64) || inst.is(isa::Op::s_setpc_b64);
}

}  // namespace lanewise::mir
