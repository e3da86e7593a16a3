#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Jump threading: where a block only branches on a phi, as `&&` and `||` make it, an edge that gives that
/// phi a constant goes straight to the target. It duplicates no code, and leaves irreducible functions alone.
/// Leaves: sorted blocks.
/// Costs:  linear.
ir::Preserved thread_branches(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
