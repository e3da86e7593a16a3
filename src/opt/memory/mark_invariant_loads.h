#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Marks plain loads `invariant`, which lets them be scalar loads, if they are from constant memory, or from
/// global memory that nothing on any path from a kernel's entry may clobber. An acquire counts as the writes
/// that it can make visible. Within the work-group, those are the kernel's own writes that may come before a
/// barrier, fence or atomic. Beyond it, they are all writes.
/// Costs:  linear; each block is revisited at most once for each bit of an `AliasSet`.
ir::Preserved mark_invariant_loads(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
