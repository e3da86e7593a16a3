#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Gives a flat access the space that its pointer must come from, through ptr_add, select and phi.
/// A pointer read from constant memory is global, since only the host can have put it there.
/// Needs:  `to_flat` not yet expanded.
/// Costs:  linear; it gives up if eight sweeps do not settle the phis.
void infer_address_spaces(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
