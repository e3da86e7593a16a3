#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// `write_lane` also writes an inactive lane, but an SSA value exists only in the active ones. So each
/// becomes a select, and a write to an inactive lane reaches its readers in one of two other ways:
///  - a `read_lane` looks through the writes that its operand comes from;
///  - a phi or a select that they reach gets a lane table, which holds its value in all lanes, and a mask of
///    the lanes that were written while inactive. Such a lane takes its value from the table at the first
///    join where it is active, by whichever path it came there. That is what llc's code does, by writing in
///    place.
/// Needs:  normal form.
/// Leaves: normal form, and no `write_lane`.
/// Costs:  linear. It refuses a function whose reads and joins look through more than 256 writes for each of
///         its instructions.
ir::Preserved expand_lane_writes(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
