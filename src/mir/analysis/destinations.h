#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Where a branch to each block really goes, since the encoder bypasses a block that only branches. A block
/// that stays is its own destination.
IdVector<BlockId, BlockId> find_destinations(const Function& fn);

}  // namespace lanewise::mir
