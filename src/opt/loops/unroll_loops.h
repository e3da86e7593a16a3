#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Full unrolling of the loops whose trip count has a constant bound, if the source asks for it, if the
/// result is small, or if it gives a private array constant indices. Copies are folded as they are made, so
/// an inner loop's trip count may depend on an outer loop's induction variable.
/// Needs:  LCSSA form.
/// Leaves: sorted blocks, dead code, and phis with one operand.
/// Costs:  linear in the result, which grows by a bounded number of instructions.
ir::Preserved unroll_loops(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
