#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Loop-invariant code motion (LICM) of arithmetic, out of innermost loops. Each value that then enters a
/// loop holds a register throughout, so it takes only those that save the most. It leaves irreducible
/// functions alone.
/// Needs:  nothing that `expand` rewrites, so that a division's reciprocal can move without the rest of it.
/// Leaves: sorted blocks.
/// Costs:  linear.
ir::Preserved hoist_invariants(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
