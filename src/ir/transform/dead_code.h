#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::ir {

/// Dead code elimination (DCE): removes the instructions on which no effect or terminator depends, cycles of
/// phis included.
/// Costs: linear.
void remove_dead_code(Function& fn);

/// The same, as a pass.
Preserved eliminate_dead_code(const Module& module, Function& fn, Analyses& analyses);

/// Whether each value is one that `remove_dead_code` keeps.
IdVector<Value, uint8_t> find_live_values(const Function& fn);

}  // namespace lanewise::ir
