#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// A wave has one program counter and one stack pointer. So a call or a raise_stack whose first operand is
/// divergent gets a waterfall loop, which serves one value at a time.
/// Needs:  normal form.
/// Leaves: the active lanes agree on those operands. If it changed anything, the function needs `normalize`
///         again.
/// Costs:  nearly linear.
ir::Preserved waterfall_calls(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
