#pragma once

// The calling convention of target/model/calling_convention.h, as registers.

#include "mir/function.h"
#include "support/bits.h"
#include "target/model/calling_convention.h"
#include "target/model/memory_limits.h"

namespace lanewise::mir {

constexpr isa::Reg kFirstImplicitInput = isa::sgpr(model::kFirstImplicitInputSgpr);
constexpr isa::Reg kWorkItemIdsInput = isa::vgpr(model::kWorkItemIdsVgpr);
constexpr isa::Reg kReturnAddress = isa::sgpr(model::kReturnAddressSgpr);
constexpr isa::Reg kStackPointer = isa::sgpr(model::kStackPointerSgpr);
constexpr isa::Reg kFramePointer = isa::sgpr(model::kFramePointerSgpr);
/// Keeps the stack pointer that a function was called with, if its frame pointer is aligned further.
constexpr isa::Reg kBasePointer = isa::sgpr(model::kBasePointerSgpr);
/// The stack, frame and base pointers.
constexpr unsigned kPointerRegisters = 3;
constexpr unsigned kFewestSgprsForCalls = kStackPointer.code + kPointerRegisters;
/// Any aligned pair would do that is caller-saved and never an argument.
constexpr isa::Reg kLongBranchPair = isa::sgpr(46);
static_assert(!model::is_callee_saved_sgpr(kLongBranchPair.code));

/// Where scratch is not architected, these hold its buffer resource.
constexpr isa::Reg kScratchResource = isa::sgpr(model::kScratchResourceSgpr);
constexpr unsigned kResourceDwords = model::kBufferResourceDwords;

constexpr isa::Reg kFirstTemporaryVgpr = isa::vgpr(model::kFirstTemporaryVgpr);

using model::kStackAlign;
using model::largest_scratch_offset;
using model::stack_scale;

/// The first SGPR of one of a kernel's inputs: the user SGPRs are packed from s0, and the others after them.
inline isa::Reg register_of(const Function& fn, KernelInput input) {
  const bool is_user = input < KernelInput::group_id_x;
  isa::Reg reg = isa::sgpr(is_user ? 0 : fn.user_sgprs);
  for (auto earlier = is_user ? KernelInput() : KernelInput::group_id_x; earlier < input;
       earlier = static_cast<KernelInput>(static_cast<unsigned>(earlier) + 1)) {
    if (fn.inputs.has(earlier)) reg = reg + input_dwords(earlier);
  }
  return reg;
}

inline isa::Reg scalar_argument(Target target, unsigned index) {
  return isa::sgpr(model::scalar_argument_sgpr(target, index));
}

/// For SGPRs and VGPRs. For AGPRs it depends on the processor: see `model::is_callee_saved_agpr`.
constexpr bool is_callee_saved(isa::Reg reg) {
  if (reg.is_vgpr()) return model::is_callee_saved_vgpr(reg.code - isa::Reg::kFirstVgpr);
  return reg < isa::kVcc && model::is_callee_saved_sgpr(reg.code);
}

/// A jump to another function, or back to one. A branch within the function has a target block instead.
inline bool leaves_function(const Inst& inst) {
  return inst.is(isa::Op::s_swappc_b64) || inst.is(isa::Op::s_setpc_b64);
}

}  // namespace lanewise::mir
