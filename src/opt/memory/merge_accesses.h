#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Merges plain loads, or stores, of neighbouring bytes from one base in one block into the widest
/// accesses that selection takes. Loads move up to the first of them, and stores down to the last.
/// Needs:  addresses as `simplify` leaves them.
/// Costs:  linear: at most 16 groups of at most 64 accesses are open at once.
void merge_accesses(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
