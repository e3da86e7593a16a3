#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Merges all returns into one, and turns `unreachable` into a return.
/// Leaves: no `unreachable` and at most one `ret`. If one successor of a branch can only come to
///         `unreachable`, with no effect on the way, the branch gets a constant condition for `simplify_cfg`
///         to fold.
/// Costs:  linear.
ir::Preserved unify_exits(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
