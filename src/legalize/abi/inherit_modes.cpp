#include "legalize/abi/inherit_modes.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace lanewise::legalize {
namespace {

using namespace ir;

struct CallerModes {
  FloatMode float_mode;
  Modes modes;
  RegisterCaps caps;
};

FloatMode meet(FloatMode first, FloatMode second) {
  FloatMode mode{.ieee = first.ieee && second.ieee,
                 .dx10_clamp = first.dx10_clamp && second.dx10_clamp,
                 .may_flush = first.may_flush || second.may_flush ||
                              first.f32_denormals != second.f32_denormals ||
                              first.f16_f64_denormals != second.f16_f64_denormals};
  if (mode.may_flush) return mode;
  mode.f32_denormals = first.f32_denormals;
  mode.f16_f64_denormals = first.f16_f64_denormals;
  return mode;
}

/// Code for a WGP is right on one compute unit too. Code for each other mode is right without that mode.
Modes meet(Modes first, Modes second) { return (first | second).without(Mode::cu_mode) | (first & second); }

RegisterCaps meet(RegisterCaps first, RegisterCaps second) {
  return {std::min(first.sgprs, second.sgprs), std::min(first.vgprs, second.vgprs),
          std::min(first.agprs, second.agprs)};
}

void meet_into(std::optional<CallerModes>& into, const std::optional<CallerModes>& other) {
  if (!other) return;
  into = !into ? *other
               : CallerModes{meet(into->float_mode, other->float_mode), meet(into->modes, other->modes),
                             meet(into->caps, other->caps)};
}

}  // namespace

void inherit_modes(Module& module, ModuleAnalyses& analyses) {
  const CallGraph& graph = analyses.call_graph();
  IdVector<FunctionId, std::optional<CallerModes>> contexts(graph.size());
  for (const FunctionId id : module.functions.ids()) {
    Function& fn = module.functions[id];
    fn.modes |= module.target.modes;
    if (fn.kernel) fn.kernel->signature.placement = fn.modes & Modes{Mode::cu_mode, Mode::tg_split};
    if (fn.kernel || is_exported(fn)) contexts[id] = {fn.float_mode, fn.modes, fn.caps};
  }
  for (const CallGraph::Component& component : graph.components() | std::views::reverse) {
    std::optional<CallerModes> shared;
    for (const FunctionId id : component.members) meet_into(shared, contexts[id]);
    if (!shared) continue;
    for (const FunctionId id : component.members) {
      for (const FunctionId callee : graph.callees(id)) meet_into(contexts[callee], shared);
      if (id == graph.any_target() || module.functions[id].kernel) continue;
      Function& fn = module.functions[id];
      fn.float_mode = shared->float_mode;
      fn.modes = shared->modes | (fn.modes & kModesOfCode);
      fn.caps = meet(fn.caps, shared->caps);
    }
  }
}

}  // namespace lanewise::legalize
