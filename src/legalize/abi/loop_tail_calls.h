#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Makes recursion through `must_tail` calls take no stack. A jump cannot do that, since some lanes may have
/// returned while others go on. So the functions of such a cycle move into one new function, in which these
/// calls are the back edges of a loop, and each only calls that.
/// Leaves: no cycle of `must_tail` calls within the module, but through weak functions.
/// Costs:  linear.
void loop_tail_calls(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
