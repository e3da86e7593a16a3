#include "driver/sum_resources.h"

#include <algorithm>
#include <utility>

#include "support/bits.h"
#include "support/error.h"
#include "target/model/launch.h"
#include "target/model/registers.h"
#include "target/occupancy.h"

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

object::Resources resources_of_other_objects(Target target) {
  const unsigned waves = waves_to_launch(with_modes(target, {}), model::kMaxGroupSize);
  const unsigned file = vgprs_for_waves(target, waves);
  const unsigned sgprs = sgprs_for_waves(target, waves) - extra_sgprs(target, true, true);
  const unsigned agprs = target.has(Feature::unified_register_file) ? file / 2 : file;
  return {.sgprs = std::min<unsigned>(sgprs, target.processor->sgprs),
          .vgprs = std::min<unsigned>(file, target.processor->vgprs),
          .agprs = target.has(Feature::accumulator_registers) ? agprs : 0,
          .uses_vcc = true,
          .uses_dynamic_stack = true};
}

void fit_launch(object::Resources& total, const object::Kernel& kernel, Target target) {
  target.modes = kernel.signature.placement;
  const unsigned file = vgprs_for_waves(target, waves_to_launch(target, kernel.signature.max_group_size));
  total.vgprs = std::min(total.vgprs, file);
  if (vector_file_use(target, total.vgprs, total.agprs) <= file) return;
  total.agprs = file - align_up(total.vgprs, model::kAgprAlign);
  if (total.agprs < kernel.resources.agprs)
    fail("its AGPRs leave too few VGPRs for the functions of other objects");
}

void fix_stack_size(object::Resources& total, uint32_t limit) {
  // What llc assumes for a call whose stack it cannot bound: its amdgpu-assume-external-call-stack-size.
  constexpr uint64_t kAssumedBytes = 16384;
  if (!std::exchange(total.uses_dynamic_stack, false) || total.scratch_bytes > limit) return;
  total.scratch_bytes = std::min<uint64_t>(total.scratch_bytes + kAssumedBytes, limit);
}

void sum_resources(const ir::CallGraph& graph, IdVector<ir::FunctionId, object::Resources>& resources) {
  for (const ir::CallGraph::Component& component : graph.components()) {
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
