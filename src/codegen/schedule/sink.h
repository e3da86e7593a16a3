#pragma once

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Machine sinking: moves instructions down to the top of the block that dominates their uses, within their
/// own loop.
/// - Where some block on the way needs more registers than the best occupancy allows, it moves what shortens
/// more
///   live ranges than it lengthens. A load passes nothing that may write its memory. One from global memory
///   was probably early on purpose, and moves only if the function would spill.
/// - With registers to spare, it moves arithmetic into a block that may be skipped, or past the start of
/// another
///   load if it has to wait for one itself.
/// Needs and leaves: SSA form.
/// Costs: linear.
mir::Preserved sink(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
