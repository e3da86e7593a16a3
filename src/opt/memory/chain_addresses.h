#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Straight-line strength reduction, as for an unrolled loop: computes an address from that of an earlier
/// access in its block, where the distance is a constant or is cheaper than the address's own arithmetic.
/// Needs:  `simplify` has numbered the values.
/// Leaves: the old arithmetic as dead code.
/// Costs:  linear; each address is compared with a few others.
ir::Preserved chain_addresses(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
