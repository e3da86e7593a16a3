#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Where the processor has no v_movrels_b32 and v_movreld_b32, makes each a v_mov_b32 between
/// s_set_gpr_idx_on and s_set_gpr_idx_off.
/// Needs:  waits and wait states in place, as nothing may be put under the mode. No later instruction may
///         read what M0 holds for the move.
/// Leaves: no two other instructions closer than they were.
/// Costs:  linear.
void expand_index_mode(mir::Function& fn);

}  // namespace lanewise::codegen
