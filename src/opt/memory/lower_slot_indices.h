#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Gives small private arrays constant offsets, so that they can live in registers. An access with a variable
/// index becomes an access to each element that it may reach, and selects on the index. Bytes and
/// halves are reached through their dwords.
/// Leaves: slots that `promote_slots` takes, and dead code.
/// Costs:  linear; for each slot it adds about 256 selects beyond four an access, or 4,096 where the indices seem
///         uniform.
ir::Preserved lower_slot_indices(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
