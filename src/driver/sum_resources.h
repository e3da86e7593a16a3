#pragma once

#include "ir/analysis/call_graph.h"
#include "object/image.h"

namespace lanewise {

/// Turns what each function uses itself into what it uses together with all that it may call: the most
/// registers, and the deepest stack. Recursion counts once, and makes the stack dynamic.
/// Needs: an entry for each node of the graph.
/// Costs: linear in the graph.
void sum_resources(const ir::CallGraph& graph, IdVector<ir::FunctionId, object::Resources>& resources);

/// What a function of another object is taken to use: all that LLVM or lanewise gives one that work-groups of
/// any size may call, and a stack of unknown depth.
object::Resources resources_of_other_objects(Target target);

/// Gives up the registers that were only counted for other objects, as far as the kernel could not launch
/// otherwise. In CU mode that takes their functions to be compiled for it too.
void fit_launch(object::Resources& total, const object::Kernel& kernel, Target target);

/// A runtime gives a kernel of code object version 4 no more stack than it names. So one whose stack has no
/// bound names 16 KiB more than its frames take, up to `limit`.
void fix_stack_size(object::Resources& total, uint32_t limit);

}  // namespace lanewise
