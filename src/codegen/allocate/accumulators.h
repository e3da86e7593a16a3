#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Chooses the bank of matrix accumulators. Where VGPRs and AGPRs are one file they stay in VGPRs, which
/// every instruction can reach, until those overflow. Otherwise the results of MFMA instructions, and the
/// phis that carry them, move to AGPRs, with copies where another instruction reads or supplies one.
/// Needs:  SSA form, and what `number_whole_wave` leaves.
/// Leaves: SSA form, and a budget with the AGPRs that inline assembly asks for.
/// Costs:  almost linear.
mir::Preserved place_accumulators(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
