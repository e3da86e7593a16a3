#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Gives a flat access the address space that its pointer must come from, through ptr_add, select and phi. A
/// pointer read from constant memory is global, since only the host can have put it there.
/// Needs:  `to_flat` not yet expanded.
/// Costs:  linear; it gives up if the phis reach no fixed point in a few sweeps.
ir::Preserved infer_address_spaces(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
