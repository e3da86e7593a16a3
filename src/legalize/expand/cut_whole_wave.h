#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Selection computes the operand of a `whole_wave` again, with every lane on, at the place where it stands.
/// That cannot reach through a phi, a load or into a block that other lanes run. So this cuts whole-wave code
/// at each of those by another `whole_wave`, all of whose lanes selection keeps for the code that follows.
/// Needs:  normal form.
/// Leaves: normal form. Whatever depends on a `set_inactive` is near the `whole_wave` that it leads to, and in
///         its block. A divergent phi on the way has a `whole_wave` for each operand, and one for its only
///         use.
/// Costs:  linear.
ir::Preserved cut_whole_wave(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
