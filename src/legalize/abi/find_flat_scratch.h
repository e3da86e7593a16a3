#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Whether the function makes a flat pointer into scratch.
bool exposes_scratch(const ir::Function& fn);

/// Decides whether a kernel's flat accesses may reach scratch, for which its waves need flat scratch set up.
/// Needs:  `lay_out_kernels`, which accounts for its callees.
/// Leaves: `Kernel::flat_scratch` set, or else every flat access marked `not_scratch`.
/// Costs:  linear.
ir::Preserved find_flat_scratch(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
