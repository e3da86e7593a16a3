#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Numbers the whole-wave values and the lane tables, reusing numbers. Their every lane matters, so they are
/// never spilled and share no register with other values.
/// Needs:  SSA form.
/// Leaves: each whole-wave operand's `reg` is v0 plus its number, until `allocate` has placed them.
///         `Storage::first_lane_vgpr` counts the registers that they take.
/// Costs:  O(n log n) in their operands.
mir::Preserved number_whole_wave(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
