#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Gives small private arrays constant offsets: an access with a variable index becomes one to each element
/// that it may reach, and selects on the index. Gives whether it changed any.
/// Needs:  sorted blocks.
/// Leaves: slots that `promote_slots` takes, and dead code.
/// Costs:  linear; it adds at most four selects for each access, and 256 more for each slot.
bool index_slots(ir::Function& fn);

}  // namespace lanewise::opt
