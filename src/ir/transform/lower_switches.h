#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// Switch lowering: turns each `multiway` into a binary search whose leaves are short chains of branches.
/// Neighbouring cases with one target are tested as a range.
/// Leaves: no `multiway`, and sorted blocks if there was one.
/// Costs:  O(n log n) in the cases.
Preserved lower_switches(const Module& module, Function& fn, Analyses& analyses);

}  // namespace lanewise::ir
