#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

struct Definition {
  mir::Inst* inst = nullptr;
  mir::BlockId block;
  uint32_t uses = 0;
};
using Definitions = IdVector<mir::Value, Definition>;

/// Removes what no effect depends on, cycles of phis included, and counts the uses that remain.
/// Needs: SSA form.
/// Costs: linear.
Definitions remove_dead_code(mir::Function& fn);

}  // namespace lanewise::codegen
