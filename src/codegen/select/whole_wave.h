#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// A v_mov_b32 that stands for set_inactive, with what the other lanes get, or for whole_wave, with `off`.
using WholeWaveCopy = std::pair<mir::Inst*, mir::Operand>;

/// Right before each whole_wave copy, computes its operand again with every lane on, in whole-wave VGPRs.
/// Where later such code reads the result, directly or through a phi, a lane table keeps all its lanes.
/// Values that cannot be computed again, such as most loads, hold anything in the lanes that were off.
/// Refuses a set_inactive whose value reaches such a copy through one of those.
/// Needs:  SSA form, with blocks in an order that puts a def before its uses; `cut_whole_wave`.
/// Leaves: no ordinary VGPR operand where exec is widened.
/// Costs:  linear, and a bounded number of instructions for each copy.
void compute_in_whole_wave(mir::Function& fn, std::span<const WholeWaveCopy> copies);

}  // namespace lanewise::codegen
