#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// Rewrites the operations that ir/ops.def marks `expanded`, and the widths and accesses that
/// selection does not take, into ones that it does. Throws `Error`, naming the operation, for the
/// few that have no expansion.
/// Needs:  SSA form. Run it once address spaces are inferred and constants have been propagated.
/// Leaves: Only what selection takes, and `implicitarg_ptr`, `multiway` and `unreachable`. Atomics
///         may have become loops. Value numbering will find work that a quotient and a remainder share.
/// Costs:  O(instructions); one read-only scan if there is nothing to expand.
void expand(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
