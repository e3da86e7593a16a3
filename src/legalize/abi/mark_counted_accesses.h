#pragma once

#include "ir/module.h"

namespace lanewise::legalize {

/// A written wait with a count above 0 is right only while that many accesses follow the one that it waits
/// for. This marks each access from which a path leads to such a wait on its counter, with no wait for 0
/// between, and later passes then keep their number and order. What they add only makes a wait stricter.
/// Needs:  inlining done. A call drains the counters.
/// Costs:  linear.
void mark_counted_accesses(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::legalize
