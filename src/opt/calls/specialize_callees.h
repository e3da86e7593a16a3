#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Interprocedural propagation into internal functions whose calls are all known. It finds the arguments that
/// are the same constant in every call, those that are uniform, the true address space of flat pointers, and
/// the functions after which their kernel ends.
/// Leaves: `Function::runs_last` set.
/// Costs:  linear in the functions that call or are called.
void specialize_callees(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::opt
