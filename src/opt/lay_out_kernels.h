#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Settles the addresses that depend on which kernel runs: its local variables and hidden arguments.
/// Needs:  no calls.
/// Leaves: no implicitarg_ptr and no local global_address; `Kernel::lds_bytes` set. Variables sized
///         by the launch all start at `lds_bytes`. Fails if the processor has too little LDS.
/// Costs:  linear.
void lay_out_kernels(ir::Module& module);

}  // namespace lanewise::opt
