#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Removes the instructions on which no effect or terminator depends, cycles of phis included.
/// Costs: linear.
void remove_dead_code(ir::Function& fn);

/// Whether each value is one that `remove_dead_code` keeps.
IdVector<ir::Value, uint8_t> find_live_values(const ir::Function& fn);

}  // namespace lanewise::opt
