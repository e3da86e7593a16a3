#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// The atomic optimiser, for uniform operands. Where all lanes apply the same integer update to the same
/// address, one lane does it for the wave. Each lane then works out what it would have read had they gone in
/// order.
/// Leaves: unsorted blocks, if it changed any.
/// Costs:  linear.
ir::Preserved combine_atomics(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
