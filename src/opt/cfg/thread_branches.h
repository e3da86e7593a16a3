#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Carries what is known through branches. Below a branch, its condition is a constant. An edge that gives a
/// constant to a block which only branches on it, as `&&` and `||` make them, goes straight to the target.
/// Leaves: sorted blocks, and branches on constants.
/// Costs:  linear.
void thread_branches(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
