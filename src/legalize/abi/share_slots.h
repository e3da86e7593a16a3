#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// Lets private variables whose lifetimes never overlap share their bytes.
/// Needs:  nothing has moved an access across a `slot_start` or a `slot_end`.
/// Leaves: neither of those. The 64 largest slots that had a start are parts of one new slot.
/// Costs:  linear, but that a block is visited once for each of those slots at worst.
void share_slots(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
