#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Branch folding: leads branches past blocks that stayed empty, and drops the branch over a block that costs
/// less to run with no lanes than to skip.
/// Needs: lowered code.
/// Costs: linear.
void tidy_branches(mir::Function& fn);

}  // namespace lanewise::codegen
