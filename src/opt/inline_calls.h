#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// A function that is larger, once its own calls are inlined, is inlined only if it has a single call.
constexpr size_t kMaxDuplicatedInstructions = size_t{1} << 14;
/// Once so many instructions have been copied into one function, its other calls stay.
constexpr size_t kMaxInlinedInstructions = size_t{1} << 20;

/// Inlines each call whose target is known, within those limits, unless the callee is recursive, is marked
/// `never_inline` or has a dynamic stack. Refuses calls to kernels and to declarations.
/// Leaves: bodies only in kernels and in functions that they or variables still name. The copies of a
///         callee share its slots.
/// Costs:  linear in the result, since each instruction is copied once, straight to its final place.
void inline_calls(ir::Module& module);

}  // namespace lanewise::opt
