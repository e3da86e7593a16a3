#include "legalize/abi/internalize_lds_users.h"

#include <algorithm>

namespace lanewise::legalize {
namespace {

using namespace ir;

void internalize(Module& module, CallGraph::Indirect indirect) {
  const CallGraph graph(module, indirect);
  const auto is_lds_address = [&](const Inst& inst) {
    if (inst.op != Op::global_address) return false;
    const Global& global = module.globals[inst.as<GlobalId>()];
    return global.space == AddressSpace::local && !global.lds_address;
  };
  IdVector<FunctionId, uint8_t> uses_lds(graph.size());
  for (const CallGraph::Component& component : graph.components()) {
    const bool uses = std::ranges::any_of(component.members, [&](FunctionId id) {
      return (id != graph.any_target() && std::ranges::any_of(module.functions[id].insts, is_lds_address)) ||
             std::ranges::any_of(graph.callees(id), [&](FunctionId callee) { return uses_lds[callee]; });
    });
    for (const FunctionId id : component.members) {
      uses_lds[id] = uses;
      if (uses && id != graph.any_target() && is_exported(module.functions[id])) {
        module.functions[id].linkage = Linkage::internal;
        module.functions[id].aliases.clear();
      }
    }
  }
}

}  // namespace

void internalize_lds_users(Module& module, ModuleAnalyses& /*analyses*/) {
  if (!module.is_relocatable) return;
  // The first run takes the direct users out of what an indirect call may reach.
  internalize(module, CallGraph::Indirect::ignored);
  internalize(module, CallGraph::Indirect::followed);
}

}  // namespace lanewise::legalize
