#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Runs both sides of a branch, and selects, where they are a few cheap operations without effects.
/// Needs:  what `simplify_cfg` leaves, and no operation that `expand` would make large.
/// Costs:  linear, plus the predecessors of each join that it changes, of which there are at most 16.
void convert_ifs(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
