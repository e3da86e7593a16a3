#pragma once

#include "mir/function.h"

namespace lanewise::mir {

struct Definition {
  Inst* inst = nullptr;
  uint32_t uses = 0;
  uint32_t position = 0;   ///< For the caller to fill in.
  uint8_t widest_use = 0;  ///< In registers.
};
using Definitions = IdVector<Value, Definition>;

/// Whether the instruction must stay even if nothing reads its results.
bool has_effects(const Inst& inst);

/// Removes what is `marked` and what no effect depends on, cycles of phis included, and counts the uses that
/// remain.
/// Needs: SSA form.
/// Costs: linear.
Definitions remove_dead_code(Function& fn);

}  // namespace lanewise::mir
