#pragma once

// The calling convention of target/model/calling_convention.h, as registers.

#include <optional>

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

/// A caller gives up occupancy to keep its values in registers across a callee of up to this length. Around a
/// longer one the spills matter less than the waves. Tuned.
constexpr unsigned kMostBriefInstructions = 1024;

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

/// What the convention lets any function overwrite.
RegisterSet caller_saved_registers(Target target);

/// The registers that hold nothing of the caller's after a call: those that the callee may overwrite, those
/// of the arguments and the results, the return address and VCC.
RegisterSet clobbers_of(const Function& fn, const Inst& call);

/// Makes `whole` stand for `part` too.
void include(Callee& whole, const Callee& part);

/// What any of a function's callees may overwrite.
RegisterSet clobbers_of_callees(const Function& fn);

/// What the rest of the module tells a function about to be selected.
struct CallContext {
  bool is_closed = false;  ///< As in `Frame`.
  /// By the function's index in the module, with a last entry for the targets of indirect calls. Of a callee
  /// that has none, only the convention is known.
  std::span<const std::optional<Callee>> callees;
};

/// A jump to another function, or back to one. A branch within the function has a target block instead.
inline bool leaves_function(const Inst& inst) {
  return inst.is(isa::Op::s_swappc_b64) || inst.is(isa::Op::s_setpc_b64);
}

}  // namespace lanewise::mir
