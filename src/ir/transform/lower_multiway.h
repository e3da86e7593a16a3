#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Turns each multiway into a balanced tree of branches with short chains as its leaves.
/// Neighbouring cases with one target are tested as a range.
/// Costs: O(n log n) in the cases.
void lower_multiway(Function& fn);

}  // namespace lanewise::ir
