#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Where an instruction would need an s_nop, moves independent ALU instructions of its block in front of it:
/// earlier ones down, or else later ones up. `insert_wait_states` still decides what is safe. It does nothing
/// without `Feature::wait_state_hazards`.
/// Needs:  allocated code with no pseudo instruction, before its waits.
/// Leaves: the same instructions in each block, with every dependence in its order.
/// Costs:  O(operands), and a bounded number of neighbours tried for each wait state.
void fill_gaps(mir::Function& fn);

}  // namespace lanewise::codegen
