#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Gives small private arrays constant offsets, so that they can live in registers. An access with a variable
/// index becomes an access to each element that it may reach, and selects on the index.
/// Leaves: slots that `promote_slots` takes, and dead code.
/// Costs:  linear; it adds at most four selects for each access, and 256 more for each slot.
ir::Preserved lower_slot_indices(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
