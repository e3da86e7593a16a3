#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Correlated value propagation for booleans: in the blocks that one edge of a branch dominates, its
/// condition is a constant. So are both operands of an `and` that is true, or of an `or` that is false.
/// Leaves: sorted blocks, and instructions and branches for `simplify` to fold.
/// Costs:  linear.
ir::Preserved propagate_conditions(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
