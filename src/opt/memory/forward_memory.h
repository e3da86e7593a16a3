#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Replaces a load with the value that an earlier load or store has, on every path and with nothing between
/// that may write there or order memory. Drops a store that a later one in its block overwrites unread.
/// Leaves: dead code.
/// Costs:  linear; it remembers the last 24 accesses, and none across a loop's header.
void forward_memory(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
