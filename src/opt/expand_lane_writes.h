#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// `write_lane` also writes a lane that is off, but a VGPR's value exists only in the lanes that are on. So
/// each becomes a select, and what that misses takes another way:
///  - a `read_lane` looks through the writes that its operand comes from;
///  - where they reach a phi or a select, those to lanes that were off go to a lane table. A lane takes its
///    value from there when it is next on at such a join, and until then `read_lane` does.
/// Joins that feed one another share their table, as they share a register in llc's code.
/// Needs:  normal form.
/// Leaves: normal form, and no `write_lane`.
/// Costs:  linear. It refuses a function whose reads and joins look through more than 256 writes for each of
///         its instructions.
void expand_lane_writes(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
