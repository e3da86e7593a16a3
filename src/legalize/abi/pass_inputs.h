#pragma once

#include "ir/analysis/analyses.h"
#include "ir/builder.h"

namespace lanewise::legalize {

/// Passes the implicit arguments of the calls that inlining left. Each function gets, as further parameters,
/// the kernel's inputs that it or anything it may call reads, and each call passes them. Arguments in memory
/// move to the top of the stack.
/// Needs:  `lay_out_kernels`.
/// Leaves: only kernels read inputs; no kernel_id; raise_stack only where there is a call.
/// Costs:  linear.
void pass_inputs(ir::Module& module, ir::ModuleAnalyses& analyses);

/// What an input has become, in a kernel or in a function that may read an aperture through it.
ir::Value find_pointer_input(ir::Builder& build, ir::ImplicitInput wanted);

}  // namespace lanewise::legalize
