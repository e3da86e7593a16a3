#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Finds the functions that no optimiser has seen, by their keeping in a stack slot what mem2reg would have
/// made one value. Only those get the passes that repeat the work of LLVM's middle end.
/// Needs:  calls not yet inlined, since an optimised caller may pass the address of such a variable.
/// Leaves: `Function::is_unoptimized` set.
/// Costs:  linear in the functions that have small slots.
void find_unoptimized(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::opt
