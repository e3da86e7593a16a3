#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Operation legalisation: rewrites the operations that ir/ops.def marks `expanded`, and the widths and
/// accesses that selection does not take, into ones that it does. Throws `Error`, naming the operation, for
/// the few that have no expansion.
/// Needs:  nothing, but the code is better once address spaces are inferred and constants are propagated.
/// Leaves: only what selection takes, and `aperture`, `write_lane`, `multiway` and `unreachable`. Atomics may
///         have become loops, in unsorted blocks. Value numbering will find the work that a quotient and a
///         remainder share.
/// Costs:  linear; one read-only scan if there is nothing to expand.
ir::Preserved expand(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
