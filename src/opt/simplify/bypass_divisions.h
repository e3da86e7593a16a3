#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Puts a test before each 64-bit division by a variable, and divides in 32 bits if both high halves are
/// zero. Sizes and indices mostly are, and the wide expansion is five times as long.
/// Needs:  SSA form, before `expand`.
/// Leaves: dead code: a quotient and a remainder, of which one may be unused.
/// Costs:  linear; one read-only scan if there is no such division.
void bypass_divisions(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
