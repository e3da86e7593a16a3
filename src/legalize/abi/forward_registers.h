#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// Carries the scalar registers that assembly names from one block of it to the next. Within straight code
/// that is the value itself. Across branches it is a lane of a lane table, as the wave has only one of each
/// register, which lanes that are off see changed too.
///
/// Hand-written kernels also set M0 in assembly and then give a load into LDS a null LDS pointer. llc sets M0
/// for such loads only once, at the top of the function, so each of them takes what the assembly left.
/// Needs:  inlining done, and LDS not yet laid out, as a variable at address 0 would look null.
/// Leaves: no `get_register` or `set_register`.
/// Costs:  linear.
void forward_registers(ir::Module& module);

}  // namespace lanewise::legalize
