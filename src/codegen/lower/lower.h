#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Replaces pseudo instructions by real ones, and rewrites instructions so that their short encodings apply.
/// Needs:  allocated code.
/// Leaves: no phis, no lane edges, and no pseudo instruction but `fence` and `schedule_barrier`.
/// Costs:  linear.
void lower(mir::Function& fn);

}  // namespace lanewise::codegen
