#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Takes a kernel's first arguments from the SGPRs that the hardware fills, as far as the kernel asks for
/// that and the user SGPRs have room.
/// Needs:  simplified addresses, and `Kernel::flat_scratch`.
/// Leaves: `preloaded_argument` in place of those loads, and `Kernel::preloaded_dwords` set.
/// Costs:  O(instructions).
void preload_arguments(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
