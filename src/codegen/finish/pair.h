#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Moves independent VALU instructions next to each other, commuting them where that helps, so that they
/// issue as one VOPD pair, and into the cycles in which others wait for their operands. It does nothing in
/// wave64 or without `Feature::dual_issue`.
/// Needs:  allocated and lowered code, before its waits and hazard fixes.
/// Leaves: `paired` on each X half. Both halves read before either writes, so a pair is no longer a sequence.
/// Costs:  O(operands), and a bounded number of partners tried for each instruction.
void pair_dual_issue(mir::Function& fn);

}  // namespace lanewise::codegen
