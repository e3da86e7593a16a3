#pragma once

#include "ir/analysis/analyses.h"
#include "ir/builder.h"

namespace lanewise::legalize {

/// Settles what depends on which kernel runs: the addresses of LDS variables and hidden arguments, and the
/// occupancy that a function must allow for. A function finds a variable that its kernels place differently
/// in a constant table, by `kernel_id`. Variables that the input has placed stay there, and the others follow
/// them.
/// Needs:  `inline_calls` and `inherit_modes`.
/// Leaves: no local global_address, and no implicitarg_ptr in a kernel; `Kernel::lds_bytes` and
///         `Function::waves_of_callers` set. Variables sized by the launch all start at `lds_bytes`. Fails if
///         the processor has too little LDS.
/// Costs:  nearly linear. Where very many kernels reach very many variables, those get `CommonAddresses`. Only if
///         these do not fit does each kernel cost all that it reaches.
void lay_out_kernels(ir::Module& module, ir::ModuleAnalyses& analyses);

/// What implicitarg_ptr is in the kernel that `build` builds.
ir::Value hidden_arguments_address(ir::Builder& build, const KernelSignature& signature);

}  // namespace lanewise::legalize
