#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Register assignment: gives every operand its registers, walking the blocks in order. Values may move
/// between registers: to form a tuple, to make room for one, and on edges. It stays within the best occupancy
/// that the pressure allows. See docs/register-allocation.md.
/// Needs:  what `spill` leaves; a value's def comes before its uses in block order, phis' back edges apart.
/// Leaves: parallel copies for all moves, in new blocks on edges where they need one; each phi's operands
///         arrive in its own register; `Function::storage` names the reserved VGPRs.
/// Costs:  linear in operands and live values, plus one scan of the file for each tuple that is not in place.
mir::Preserved allocate_registers(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
