#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// In a relocatable module, takes the export from each function that uses an LDS variable, itself or through
/// its callees. A kernel of another object would have made no room for that variable, unless it was placed
/// before the program was split.
/// Costs:  linear.
void internalize_lds_users(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
