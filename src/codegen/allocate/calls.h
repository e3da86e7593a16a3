#pragma once

#include "codegen/allocate/bundles.h"

namespace lanewise::codegen {

/// Gives each value that lives across a call a bundle, and sets what that has `avoided`. A bundle that a
/// fixed operand had put in such a register is free to go elsewhere.
/// Costs: O(log n) for each segment of a live interval.
void avoid_clobbers(const mir::Function& fn, const mir::Timeline& timeline, const LiveIntervals& intervals,
                    Bundles& bundles);

/// For each block, whether it is best left without callee-saved registers: it lies outside the part of the
/// function that calls, which alone then needs a prologue. Empty if there is none such.
IdVector<mir::BlockId, uint8_t> find_blocks_without_saves(const mir::Function& fn);

}  // namespace lanewise::codegen
