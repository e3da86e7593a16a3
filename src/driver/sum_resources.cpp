#include "driver/sum_resources.h"

#include <algorithm>
#include <utility>

namespace lanewise {
namespace {

void include_registers(object::Resources& into, const object::Resources& other) {
  into.sgprs = std::max(into.sgprs, other.sgprs);
  into.vgprs = std::max(into.vgprs, other.vgprs);
  into.agprs = std::max(into.agprs, other.agprs);
  into.uses_vcc |= other.uses_vcc;
  into.uses_dynamic_stack |= other.uses_dynamic_stack;
}

}  // namespace

void sum_resources(const opt::CallGraph& graph, IdVector<ir::FunctionId, object::Resources>& resources) {
  for (const opt::CallGraph::Component& component : graph.components()) {
    object::Resources shared{.uses_dynamic_stack = component.recursive};
    uint64_t frames = 0;
    for (const ir::FunctionId id : component.members) {
      include_registers(shared, resources[id]);
      frames += std::exchange(resources[id].scratch_bytes, 0);
    }
    for (const ir::FunctionId id : component.members) {
      for (const ir::FunctionId callee : graph.callees(id)) {
        include_registers(shared, resources[callee]);
        shared.scratch_bytes = std::max(shared.scratch_bytes, resources[callee].scratch_bytes);
      }
    }
    for (const ir::FunctionId id : component.members) {
      include_registers(resources[id], shared);
      resources[id].scratch_bytes = std::min<uint64_t>(frames + shared.scratch_bytes, UINT32_MAX);
    }
  }
}

}  // namespace lanewise
