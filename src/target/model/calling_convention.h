#pragma once

// LLVM's calling convention for AMDGPU functions (AMDGPUUsage and AMDGPUCallingConv.td), by register number.
// mir/convention.h has the same as registers, and docs/calls.md describes it.

#include "target/model/resource_words.h"
#include "target/target.h"

namespace lanewise::model {

inline constexpr unsigned kStackAlign = 16;

/// The stack, frame and base pointers count this much for each byte of a lane's stack.
inline unsigned stack_scale(Target target) {
  return target.has(Feature::architected_scratch) ? 1 : target.wave_size;
}

/// Without `Feature::architected_scratch`, the scratch resource starts here.
inline constexpr unsigned kScratchResourceSgpr = 0;
/// The kernel's inputs that a function may need have the SGPRs from here to before `kImplicitInputsEndSgpr`.
inline constexpr unsigned kFirstImplicitInputSgpr = kScratchResourceSgpr + kBufferResourceDwords;
inline constexpr unsigned kImplicitInputsEndSgpr = 16;
inline constexpr unsigned kReturnAddressSgpr = 30;
inline constexpr unsigned kStackPointerSgpr = 32;
inline constexpr unsigned kFramePointerSgpr = 33;
inline constexpr unsigned kBasePointerSgpr = 34;

/// Arguments in SGPRs go round the scratch resource and the implicit inputs, up to the return address.
inline unsigned scalar_argument_sgpr(Target target, unsigned index) {
  const unsigned before_inputs = target.has(Feature::architected_scratch) ? kFirstImplicitInputSgpr : 0;
  return index < before_inputs ? index : kImplicitInputsEndSgpr + index - before_inputs;
}
inline unsigned scalar_argument_dwords(Target target) {
  return kReturnAddressSgpr - kImplicitInputsEndSgpr +
         (target.has(Feature::architected_scratch) ? kFirstImplicitInputSgpr : 0);
}

/// Arguments and results start at v0. The work-item ids follow the arguments.
inline constexpr unsigned kVectorArgumentDwords = 31;
inline constexpr unsigned kWorkItemIdsVgpr = kVectorArgumentDwords;
inline constexpr unsigned kResultDwords = 32;
/// The first VGPR that holds neither an argument nor a result. It starts a caller-saved run.
inline constexpr unsigned kFirstTemporaryVgpr = kResultDwords;

/// Callee-saved registers alternate with caller-saved ones in runs of this many.
inline constexpr unsigned kSavedRun = 8;
inline constexpr unsigned kFirstSavedVgpr = kFirstTemporaryVgpr + kSavedRun;

constexpr bool is_callee_saved_vgpr(unsigned number) {
  return number >= kFirstSavedVgpr && (number - kFirstSavedVgpr) / kSavedRun % 2 == 0;
}

/// The runs start at the stack pointer, and the last one takes in all that are left.
constexpr bool is_callee_saved_sgpr(unsigned number) {
  constexpr unsigned kLastRun = 96;
  return number >= kLastRun ||
         (number >= kStackPointerSgpr && (number - kStackPointerSgpr) / kSavedRun % 2 == 0);
}

/// Where the AGPRs are a file of their own, none is.
inline bool is_callee_saved_agpr(Target target, unsigned number) {
  constexpr unsigned kFirstSavedAgpr = 32;
  return number >= kFirstSavedAgpr && target.has(Feature::unified_register_file);
}

}  // namespace lanewise::model
