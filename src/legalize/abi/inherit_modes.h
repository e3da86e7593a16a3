#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// What a caller takes over with the code of a function that is inlined into it.
constexpr Modes kModesOfCode{Mode::precise_memory, Mode::no_packed_f32, Mode::drains_at_barriers};

/// A wave keeps the modes that its kernel starts with, whatever a callee's attributes say. So each function
/// gets modes and register caps that are right for all of its callers. One that other objects may call is
/// taken to be called as its own attributes say, too.
/// Leaves: kernels with the modes that the module's target asks for, and `KernelSignature::placement` set.
/// Costs:  linear in the call graph.
void inherit_modes(ir::Module& module, ir::ModuleAnalyses& analyses);

}  // namespace lanewise::legalize
