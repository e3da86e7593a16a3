#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Up to gfx8, an LDS instruction checks its address against M0. This sets M0 to all ones before each that
/// may find something else there: once at the start if nothing else writes it, and otherwise block by block.
/// Needs: lowered code.
/// Costs: linear.
void set_lds_limit(mir::Function& fn);

}  // namespace lanewise::codegen
