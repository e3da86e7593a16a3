#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// Gives each loop a preheader and a single latch, as LLVM's loop-simplify does. It does not give loops
/// dedicated exits. Refuses loops that nest too deeply for `form_lcssa`.
/// Needs:  sorted blocks, reducible control flow, no multiway.
/// Leaves: sorted blocks. A header has two predecessors: a preheader that ends in `jump`, and a latch that is
///         in no inner loop.
/// Costs:  linear.
Preserved simplify_loops(const Module& module, Function& fn, Analyses& analyses);

}  // namespace lanewise::ir
