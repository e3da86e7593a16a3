#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Folds, applies the rules of opt/simplify/simplifier.h with known bits, and removes redundancy by
/// dominator-scoped value numbering, all in one walk. Float results change only as flags allow.
/// Leaves: what `simplify_cfg` leaves. It adds nothing that `expand` would have to rewrite.
/// Costs:  linear; rules look a bounded distance up from each instruction.
void simplify(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
