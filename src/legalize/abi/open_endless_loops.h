#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// A wave has one program counter, so a function returns only once, with all its lanes. Its `ret` must
/// therefore be last in the wave's block order. This gives each endless loop that would come later an exit
/// that is never taken.
/// Needs:  normal form.
/// Leaves: several exits and unsorted blocks, if it changed any. Once they are unified, `ret` is reachable
///         from every block or from none. Kernels stay as they are.
/// Costs:  linear.
ir::Preserved open_endless_loops(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
