#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Fixes irreducible control flow: gives each cycle that has several entries one header, a multiway on a phi
/// that says which entry was meant. No code is duplicated.
/// Needs:  sorted blocks.
/// Leaves: reducible control flow, in unsorted blocks if it changed any.
/// Costs:  linear if the function is reducible, and otherwise as below.
ir::Preserved make_reducible(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

/// The same, with the bound on nesting as a parameter. A cycle within `max_depth` others becomes a single
/// loop, which picks the next join in each iteration and keeps its values on the stack.
/// Costs:  O(blocks * max_depth), and for each cycle with several entries O(entries * the most phis that one
///         has).
void add_cycle_headers(ir::Function& fn, unsigned max_depth);

}  // namespace lanewise::legalize
