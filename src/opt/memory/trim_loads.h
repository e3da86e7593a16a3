#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Leaves out of a load the last dwords that nothing reads, and out of an image load the unread channels.
/// Needs: no dead code.
/// Costs: linear.
void trim_loads(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
