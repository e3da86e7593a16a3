#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Scalar replacement of aggregates (SROA) and mem2reg: keeps private variables in SSA values, one for each
/// dword (Cytron and others, 1991). A stack slot qualifies if it is small and only plain loads and stores use
/// its address, at constant offsets inside it, each either whole dwords or within one.
/// Leaves: the size of a slot that nothing uses any longer is 0. Phis may be dead.
/// Costs:  linear in instructions, plus the iterated dominance frontiers of each dword's stores. It gives up
///         if those are far larger than the function.
ir::Preserved promote_slots(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
