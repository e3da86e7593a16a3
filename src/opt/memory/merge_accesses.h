#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// The load and store vectoriser: merges plain loads, or stores, of neighbouring bytes from one base in one
/// block into the widest accesses that the processor has. Loads move up to the first of them, and stores down
/// to the last.
/// Needs:  addresses as `simplify` leaves them.
/// Costs:  linear, since the groups that are open at once are bounded in number and size.
ir::Preserved merge_accesses(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
