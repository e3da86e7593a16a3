#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// A wave that ends keeps its VGPRs until its stores are done. Where VGPRs limit occupancy, this sends
/// MSG_DEALLOC_VGPRS before s_endpgm, so that the next wave can start sooner. It changes only speed, and does
/// nothing without `Feature::vgpr_release_message`.
/// Needs:  waits in place, which tell it whether a store is outstanding.
/// Leaves: the message right before s_endpgm, where nothing that uses a VGPR may be inserted.
/// Costs:  O(instructions) a sweep: see `rewrite_forward`.
void release_vgprs(mir::Function& fn);

}  // namespace lanewise::codegen
