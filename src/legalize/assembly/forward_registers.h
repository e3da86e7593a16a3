#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Carries the scalar registers that inline assembly names from one statement to the next. Within
/// straight-line code that is an SSA value. Across branches it is a lane of a lane table, because the wave
/// has only one of each register, and inactive lanes see it change too.
///
/// Hand-written kernels also set M0 in assembly and then give a load into LDS a null LDS pointer. llc sets M0
/// for such loads only once, at the top of the function, so each of them takes what the assembly left.
/// Needs:  inlining done, and LDS not yet laid out, as a variable at address 0 would look null.
/// Leaves: no `get_register` or `set_register`.
/// Costs:  linear.
void forward_registers(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
