#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Bypasses slow division: puts a test before each 64-bit division by a variable, and divides in 32 bits if
/// both high halves are zero. Those of sizes and indices mostly are, and the wide expansion is five times as
/// long.
/// Needs:  divisions not yet expanded.
/// Leaves: unsorted blocks, and dead code: a quotient and a remainder, of which one may be unused.
/// Costs:  linear; one read-only scan if there is no such division.
ir::Preserved bypass_divisions(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
