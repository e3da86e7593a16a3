#pragma once

#include "object/image.h"
#include "opt/call_graph.h"

namespace lanewise {

/// Turns what each function uses itself into what it uses together with all that it may call: the most
/// registers, and the deepest stack. Recursion counts once, and makes the stack dynamic.
/// Needs: an entry for each node of the graph.
/// Costs: linear in the graph.
void sum_resources(const opt::CallGraph& graph, IdVector<ir::FunctionId, object::Resources>& resources);

}  // namespace lanewise
