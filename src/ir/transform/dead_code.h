#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Removes the instructions on which no effect or terminator depends, cycles of phis included.
/// Costs: linear.
void remove_dead_code(Function& fn);

/// Whether each value is one that `remove_dead_code` keeps.
IdVector<Value, uint8_t> find_live_values(const Function& fn);

}  // namespace lanewise::ir
