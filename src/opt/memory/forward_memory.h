#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Redundant load elimination, store-to-load forwarding and dead store elimination (DSE). A load takes the
/// value of an earlier load or store that is on every path to it, if nothing between may write there or order
/// memory. A store goes if a later one in its block overwrites it unread.
/// Leaves: dead code.
/// Costs:  linear; it remembers a bounded number of accesses, and none across a loop's header.
ir::Preserved forward_memory(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
