#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Turns `(v + a) + b` into `v + (a + b)` where only `v` is divergent, so that the scalar unit does one of
/// the two operations; likewise for `mul`, `and`, `or` and `xor`. It leaves alone a pair that is one
/// instruction already.
/// Needs:  no dead code, whose uses would count.
/// Costs:  linear.
ir::Preserved reassociate(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
