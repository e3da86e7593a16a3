#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// The successor that a block's terminator always takes, if its form or a constant operand shows one.
BlockId only_target(const Function& fn, BlockId block, const Inst& terminator);

/// Turns each terminator for which `only_target` gives a block into a jump. Gives whether there was one.
bool fold_branches(Function& fn);

/// Removes dead code, folds branches that have only one target, merges blocks that always run together, and
/// bypasses empty blocks unless a phi needs their edge or they head a loop.
/// Leaves: sorted blocks, no dead code, and no branch or multiway for which `only_target` gives one.
/// Costs:  linear.
Preserved simplify_cfg(const Module& module, Function& fn, Analyses& analyses);

}  // namespace lanewise::ir
