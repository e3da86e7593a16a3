#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Stack colouring: lets private variables whose lifetimes never overlap share their bytes. Every level runs
/// it, because it consumes the lifetime markers.
/// Needs:  nothing has moved an access across a `slot_start` or a `slot_end`.
/// Leaves: neither of those. The 64 largest slots that had a start are parts of one new slot.
/// Costs:  linear, but that a block is visited once for each of those slots at worst.
ir::Preserved share_slots(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
