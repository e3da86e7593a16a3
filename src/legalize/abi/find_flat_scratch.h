#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// Whether the function makes a flat pointer into scratch.
bool exposes_scratch(const ir::Function& fn);

/// Decides whether a kernel's flat accesses may reach scratch.
/// Needs:  laid-out kernels, which accounts for their callees.
/// Leaves: `Kernel::flat_scratch` set, or else every flat access marked `not_scratch`.
/// Costs:  O(instructions).
void find_flat_scratch(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
