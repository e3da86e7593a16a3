#pragma once

#include "ir/module.h"

namespace lanewise::ir {

/// Checks operand counts, types, the control-flow graph and dominance. Throws `InternalError`,
/// naming the first fault. Unreachable blocks are allowed, and exempt from dominance.
void verify(const Function& fn);

/// Verifies every function, and that the globals, functions and assemblies which they name exist.
void verify(const Module& module);

}  // namespace lanewise::ir
