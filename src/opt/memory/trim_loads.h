#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Narrows loads to their demanded elements: drops the last dwords of a load, and the channels of an image
/// load, that nothing reads.
/// Needs:  no dead code, whose reads would count.
/// Costs:  linear.
ir::Preserved trim_loads(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
