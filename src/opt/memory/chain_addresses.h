#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Strength reduction for straight-line code, such as an unrolled loop: takes an address from that of an
/// earlier access in its block, where the distance is a constant or is cheaper than the address's own
/// arithmetic.
/// Needs:  `simplify` has numbered the values.
/// Leaves: the old arithmetic as dead code.
/// Costs:  O(instructions); each address is compared with at most 4 others.
void chain_addresses(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
