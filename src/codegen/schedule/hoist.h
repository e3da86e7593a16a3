#pragma once

#include "codegen/schedule/region.h"
#include "mir/analysis/dominators.h"

namespace lanewise::codegen {

/// Moves arithmetic that is the same in every round of a loop to just before it, as long as that takes at
/// most half of the registers which the loop leaves below `limit`. Most of it is the copies and constants
/// that selection has added. Returns whether anything moved.
/// Needs: SSA form, and blocks that all start in the usual float mode.
/// Costs: linear; an instruction leaves only its innermost loop.
bool hoist_from_loops(mir::Function& fn, const mir::Dominators& flow,
                      const IdVector<mir::BlockId, Registers>& peaks, Registers limit);

}  // namespace lanewise::codegen
