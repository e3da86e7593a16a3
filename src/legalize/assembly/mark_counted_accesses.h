#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// A wait that the source wrote, such as `s_waitcnt vmcnt(2)`, is right only while that many accesses follow
/// the one that it waits for. This marks each access from which a path leads to such a wait on its counter,
/// with no wait for 0 between. Later passes keep the number and order of those. An access that they add only
/// makes a wait stricter.
/// Needs:  inlining done. A call drains the counters.
/// Costs:  linear.
ir::Preserved mark_counted_accesses(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
