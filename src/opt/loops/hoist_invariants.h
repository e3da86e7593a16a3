#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Moves arithmetic that is the same in every round out of innermost loops. Each value that then enters a
/// loop holds a register throughout, so it takes only those that save the most.
/// Needs:  nothing that `expand` rewrites, so that a division's reciprocal can move without it.
/// Leaves: sorted blocks.
/// Costs:  linear, and it skips long loops.
void hoist_invariants(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
