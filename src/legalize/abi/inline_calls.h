#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Inlines each call whose target is known, within the limits in inline_calls.cpp, unless the callee is
/// recursive, is marked `never_inline` or has a dynamic stack, or the call is cold and would repeat it.
/// Refuses calls to kernels and to declarations.
/// Leaves: bodies only in kernels and in functions that they or variables still name, and sorted blocks in
///         those that name a function. The copies of a callee share its slots. `Function::banned_callees` is
///         set.
/// Costs:  linear in the result, since each instruction is copied once, straight to its final position.
void inline_calls(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
