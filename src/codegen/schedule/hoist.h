#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Machine LICM: moves loop-invariant arithmetic to the preheader, as long as that takes at most half of the
/// registers which the loop leaves free at no cost in occupancy. Most of it is the copies and constants that
/// selection has added.
/// Needs and leaves: SSA form.
/// Costs: linear; an instruction leaves only its innermost loop.
mir::Preserved hoist_from_loops(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
