#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Constant folding, the peepholes of simplifier.h with known bits, and global value numbering (GVN, or
/// dominator-scoped CSE), all in one walk. docs/optimizer.md says how float results may change.
/// Leaves: dead code and unreachable blocks. It adds nothing that `expand` would have to rewrite.
/// Costs:  linear; a peephole looks a bounded distance up from each instruction.
ir::Preserved simplify_instructions(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
