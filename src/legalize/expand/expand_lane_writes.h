#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// `write_lane` also writes a lane that is off, but a VGPR's value exists only in the lanes that are on. So
/// each becomes a select, and what that misses takes another way:
///  - a `read_lane` looks through the writes that its operand comes from;
///  - a phi or a select that they reach gets a lane table, which holds its value in all lanes, and a mask of
///    the lanes that were written while off. Such a lane takes its value from the table at the first join
///    where it is on, whichever way it came there. That is what llc's code does, by writing in place.
/// Needs:  normal form.
/// Leaves: normal form, and no `write_lane`.
/// Costs:  linear. It refuses a function whose reads and joins look through more than 256 writes for each of
///         its instructions.
void expand_lane_writes(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
