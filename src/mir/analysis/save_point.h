#pragma once

#include <functional>

#include "mir/analysis/dominators.h"

namespace lanewise::mir {

/// Where a prologue can stand that only the instructions for which `needs` holds depend on: the latest block
/// that dominates them all and is in no loop. It is the entry unless some return is reached without it.
/// Costs: linear.
BlockId find_save_point(const Function& fn, const Dominators& dominators,
                        const std::function<bool(const Inst&)>& needs);

}  // namespace lanewise::mir
