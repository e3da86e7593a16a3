#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// In a relocatable module, makes the assumptions that hold whatever the other objects contain. Their kernels
/// may have groups of any size, and their functions may reach scratch by flat addresses.
/// Needs:  each function's own modes, before `inherit_modes`.
/// Leaves: `Kernel::flat_scratch` set in kernels that may call out of the module, and
///         `Function::waves_of_callers` in other functions.
/// Costs:  linear in the call graph.
void allow_for_other_objects(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
