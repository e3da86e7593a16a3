#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Adds the instructions that some processors need around an s_getpc_b64, a 64-bit shift or a branch on VCC.
/// docs/errata.md has the source of each.
/// Needs:  lowered code, before its waits and hazard fixes, which must see what this adds.
/// Leaves: the same results, from code that avoids those faults.
/// Costs:  O(operands).
void work_around_errata(mir::Function& fn);

}  // namespace lanewise::codegen
