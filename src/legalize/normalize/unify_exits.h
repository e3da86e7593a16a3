#pragma once

#include "ir/function.h"

namespace lanewise::legalize {

/// Leaves: no `unreachable` and at most one `ret`. A branch one of whose sides can only come to
///         `unreachable`, with no effect on the way, gets a constant condition for `simplify_cfg` to fold.
/// Costs:  linear.
void unify_exits(ir::Function& fn);

}  // namespace lanewise::legalize
