#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Hand-written kernels set M0 in assembly and then give a load into LDS a null LDS pointer. llc sets M0 for
/// such loads only once, at the top of the function, so each of them takes what the assembly left. This
/// gives them that value, through a private variable.
/// Needs:  inlining done, and LDS not yet laid out, as a variable at address 0 would look null.
/// Leaves: no `set_m0`.
/// Costs:  linear.
void forward_m0(ir::Module& module);

}  // namespace lanewise::opt
