#include "legalize/abi/allow_for_other_objects.h"

#include <algorithm>
#include <ranges>

#include "target/model/launch.h"
#include "target/occupancy.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

void allow_for_flat_scratch(Module& module, const CallGraph& graph) {
  IdVector<FunctionId, uint8_t> calls_out(graph.size());
  calls_out[graph.any_target()] = true;
  for (const CallGraph::Component& component : graph.components()) {
    const bool leaves = std::ranges::any_of(component.members, [&](FunctionId id) {
      return calls_out[id] ||
             std::ranges::any_of(graph.callees(id), [&](FunctionId callee) { return calls_out[callee]; });
    });
    for (const FunctionId id : component.members) calls_out[id] = leaves;
  }
  for (const FunctionId id : module.functions.ids()) {
    if (std::optional<Kernel>& kernel = module.functions[id].kernel)
      kernel->flat_scratch |= calls_out[id] != 0;
  }
}

/// A function must fit the largest group in its own modes, and in those of the functions that reach it.
void allow_for_largest_group(Module& module, const CallGraph& graph) {
  const auto is_callee = [&](FunctionId id) {
    return id != graph.any_target() && !module.functions[id].kernel;
  };
  IdVector<FunctionId, Modes> modes_of_callers(graph.size());
  for (const CallGraph::Component& component : graph.components() | std::views::reverse) {
    Modes modes;
    for (const FunctionId id : component.members) {
      modes |= modes_of_callers[id];
      if (is_callee(id)) modes |= module.functions[id].modes;
    }
    const unsigned waves = waves_to_launch(with_modes(module.target, modes), model::kMaxGroupSize);
    for (const FunctionId id : component.members) {
      for (const FunctionId callee : graph.callees(id)) modes_of_callers[callee] |= modes;
      if (is_callee(id)) module.functions[id].waves_of_callers = waves;
    }
  }
}

}  // namespace

void allow_for_other_objects(Module& module, ModuleAnalyses& analyses) {
  if (!module.is_relocatable) return;
  allow_for_flat_scratch(module, analyses.call_graph());
  allow_for_largest_group(module, analyses.call_graph());
}

}  // namespace lanewise::legalize
