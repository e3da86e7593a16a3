#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Reserves the registers that values cannot have, and spills until the pressure fits the rest at every
/// point: SGPRs first, as their slots take VGPRs, then VGPRs and AGPRs. Across a call it keeps as many values
/// as the callee leaves registers alone. Throws `Error` only where one instruction, or the ABI, needs more
/// than the budget. See docs/register-allocation.md.
/// Needs:  SSA form, and what `number_whole_wave` leaves.
/// Leaves: SSA form, where a new value's `origin` says what it stands for; `Function::allocatable`; and in
///         `Function::storage` the number of slots and where they are.
/// Costs:  O(operands + live values on edges), times the budget.
mir::Preserved spill(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
