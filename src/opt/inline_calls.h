#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// The most instructions that inlining may copy into one kernel.
constexpr size_t kMaxInlinedInstructions = size_t{1} << 21;

/// Inlines every call that a kernel can reach. Refuses recursion, indirect calls, calls to kernels
/// and to declarations, and growth past `kMaxInlinedInstructions`.
/// Leaves: only kernels have bodies, and they hold no calls. The copies of a callee share its slots.
/// Costs:  linear in the result, since each instruction is copied once, straight into its kernel.
void inline_calls(ir::Module& module);

}  // namespace lanewise::opt
