#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// If-conversion: replaces a diamond or a triangle with selects, speculating both arms, where they are a few
/// cheap operations.
/// Needs:  no operation that `expand` would make large. It finds more after `simplify_cfg`.
/// Leaves: sorted blocks, if it changed any.
/// Costs:  linear.
ir::Preserved convert_ifs(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
