#pragma once

#include "codegen/schedule/region.h"
#include "mir/analysis/dominators.h"

namespace lanewise::codegen {

/// Moves instructions down to the top of the block that dominates their uses, within their own loop:
/// - where that shortens more live ranges than it lengthens and some block on the way needs more than
///   `limit`. A load passes nothing that may write its memory. One from global memory was probably early on
///   purpose, and moves only if `spills`;
/// - arithmetic, as far as `limit` leaves room, if that block may be skipped, or if it waits for a load and
///   another load starts on the way.
/// Returns whether anything moved.
/// Needs: SSA form, and blocks that all start in the usual float mode.
/// Costs: linear.
bool sink_across_blocks(mir::Function& fn, const mir::Dominators& flow,
                        const IdVector<mir::BlockId, Registers>& peaks, Registers limit, bool spills);

}  // namespace lanewise::codegen
