#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Makes values narrow, so that each takes only a half or a byte of a VGPR, where that gains a wave or spills
/// less. The values that phis join get one width. An operand that cannot reach a narrow value gets a whole
/// one instead, with a move before or after its instruction.
///
/// Needs:  SSA form, and the final order and banks.
/// Leaves: narrow values only in phis and in operands that reach them (allocate/reach.h).
/// Costs:  nothing where registers limit no occupancy, and one look at the opcodes where nothing is narrow;
///         otherwise linear, with up to three measurements of the pressure.
mir::Preserved pack_subdwords(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
