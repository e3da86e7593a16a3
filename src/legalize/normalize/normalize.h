#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// Brings control flow to the form that code generation takes.
/// Leaves:
///  - no dead instruction, and blocks that are reachable and numbered in reverse post-order;
///  - no multiway, no `unreachable`, and at most one `ret`, which an endless function lacks;
///  - branches with a condition that is not constant, and two different successors;
///  - reducible control flow, where a loop header's predecessors are one preheader, which ends in
///    `jump`, and one latch, which is in no inner loop, in either order;
///  - closed loops: outside its loop, a value is only a phi's operand on an edge from inside the loop;
///  - critical edges unsplit, and few empty blocks other than those that phis and these rules need.
/// Costs: nearly linear.
void normalize(const ir::Module& module, ir::Function& fn);

/// Checks what `normalize` leaves. Throws `InternalError`.
void verify_normal_form(const ir::Function& fn);

}  // namespace lanewise::legalize
