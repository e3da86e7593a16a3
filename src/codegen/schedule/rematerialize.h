#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Computes VGPRs again near their uses, where one cheap instruction makes them from operands that are live
/// anyway or that many such values share. If the function would spill, it lowers the pressure as far as it
/// can. Otherwise it acts only if that gains a wave.
/// Needs:  SSA form.
/// Leaves: SSA form.
/// Costs:  linear; only the 64 blocks with the highest pressure are considered.
mir::Preserved rematerialize(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
