#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// A v_mov_b32 that stands for set_inactive, with what the other lanes get, or for whole_wave, with `off`.
using WholeWaveCopy = std::pair<mir::Inst*, mir::Operand>;

/// Right before each whole_wave copy, computes its operand again with every lane on, in whole-wave VGPRs.
/// Values that cannot be computed again (loads, phis, tuples) hold anything in the lanes that were off.
/// Refuses a set_inactive whose value reaches such a copy through one of those, or from a block that runs
/// with other lanes.
/// Needs:  SSA form, with blocks in an order that puts a def before its uses.
/// Leaves: no ordinary VGPR operand where exec is widened.
/// Costs:  linear, and at most 1,024 instructions for each copy.
void compute_in_whole_wave(mir::Function& fn, std::span<const WholeWaveCopy> copies);

}  // namespace lanewise::codegen
