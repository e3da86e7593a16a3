#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Tells each internal function whose calls are all known what they have in common: an argument that is the
/// same constant, one that all lanes agree on, a flat pointer's true space, and that nothing runs after them.
/// Leaves: `Function::runs_last` set.
/// Costs:  linear in the functions that call or are called.
void specialize_callees(ir::Module& module);

}  // namespace lanewise::opt
