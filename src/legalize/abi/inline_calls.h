#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

// A function's size includes what is inlined into it. One that has a single call is inlined at any size,
// and so is every function of a module that `avoids_calls`.

constexpr size_t kMaxSmallInstructions = 1024;
/// A function that is not small stays if it is larger than this, or has more calls than `kMaxCopies`: it
/// then runs long enough to pay for the call, and the copies would crowd the instruction cache.
constexpr size_t kMaxDuplicatedInstructions = size_t{1} << 14;
constexpr size_t kMaxCopies = 7;
/// A call that ends its kernel is made once and saves nothing, so copies may add only this many instructions.
constexpr size_t kMaxFinalGrowth = 4096;
/// Once so many instructions have been copied into one function, its other calls stay.
constexpr size_t kMaxInlinedInstructions = size_t{1} << 20;

/// Inlines each call whose target is known, within those limits, unless the callee is recursive, is marked
/// `never_inline` or has a dynamic stack. Refuses calls to kernels and to declarations.
/// Leaves: bodies only in kernels and in functions that they or variables still name. The copies of a
///         callee share its slots. `Function::banned_callees` is set.
/// Costs:  linear in the result, since each instruction is copied once, straight to its final place.
void inline_calls(ir::Module& module);

}  // namespace lanewise::legalize
