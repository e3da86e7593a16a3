#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Gives fences and ordered, volatile and nontemporal accesses their cache bits, waits and invalidations,
/// by the gfx11 memory model of LLVM's AMDGPUUsage in WGP mode, where a work-group spans two L0 caches.
/// Needs:  lowered code.
/// Leaves: no pseudo instruction. Its waits are requests, which `insert_waits` merges or drops.
/// Costs:  O(instructions).
void apply_memory_model(mir::Function& fn);

}  // namespace lanewise::codegen
