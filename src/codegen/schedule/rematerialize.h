#pragma once

#include "codegen/schedule/region.h"
#include "mir/analysis/dominators.h"

namespace lanewise::codegen {

/// Computes VGPRs again near their uses, where one cheap instruction makes them from what is live anyway or
/// shared by many such, and they live through a block that needs more than `limit` VGPRs. Unless `partly`, it
/// does nothing if that would not bring every block down to the limit. Returns whether anything changed.
/// Needs:  SSA form.
/// Leaves: SSA form with no dead instructions.
/// Costs:  linear; only the 64 most crowded blocks are looked after.
bool rematerialize(mir::Function& fn, const mir::Dominators& flow,
                   const IdVector<mir::BlockId, Registers>& peaks, int32_t limit, bool partly);

}  // namespace lanewise::codegen
