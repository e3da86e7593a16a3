#pragma once

#include "ir/module.h"
#include "mir/function.h"

namespace lanewise::codegen {

/// A machine function with no blocks yet: its target, modes, frame and register budget.
mir::Function create_machine_function(const ir::Module& module, const ir::Function& source,
                                      mir::RegisterCount caps);

}  // namespace lanewise::codegen
