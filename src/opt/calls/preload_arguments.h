#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Kernel argument preloading: takes a kernel's first arguments from the SGPRs that the hardware fills, as
/// far as the kernel asks for that and the user SGPRs have room.
/// Needs:  simplified addresses, and `Kernel::flat_scratch`.
/// Leaves: `preloaded_argument` in place of those loads, and `Kernel::preloaded_dwords` set.
/// Costs:  linear.
ir::Preserved preload_arguments(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
