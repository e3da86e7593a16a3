#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// A wave has one program counter and one stack pointer. So a call or a raise_stack whose first operand
/// differs between lanes gets a loop that serves one value at a time, and a function returns only once,
/// with all its lanes.
/// Needs:  normal form.
/// Leaves: normal form; the active lanes agree on those operands; outside kernels, `ret` is reachable from
///         every block or from none.
/// Costs:  nearly linear.
void converge_calls(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
