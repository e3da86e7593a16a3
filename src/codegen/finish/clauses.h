#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Puts s_clause before each run of memory instructions of one kind on one base address, so that the run
/// issues with no other wave's accesses between. It changes only speed, and does nothing where there is no
/// s_clause.
/// Needs:  waits and hazard fixes in place, since s_clause counts the instructions after it.
/// Leaves: runs into which nothing may be inserted.
/// Costs:  O(instructions).
void insert_clauses(mir::Function& fn);

}  // namespace lanewise::codegen
