#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Turns `(v + a) + b` into `v + (a + b)` where only `v` differs between lanes, so that the scalar unit does
/// one of the two operations; likewise for `mul`, `and`, `or` and `xor`. It leaves alone a pair that is one
/// instruction already.
/// Needs: no dead code.
/// Costs: linear.
void reassociate(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
