#include "codegen/select/machine_function.h"

#include <algorithm>

#include "target/model/registers.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

mir::RegisterCount budget_for(Target target, unsigned waves, mir::RegisterCount caps) {
  const Processor& processor = *target.processor;
  const uint32_t sgprs = sgprs_for_waves(target, waves) - extra_sgprs(target, true, true);
  const uint32_t file = std::min(caps.vgprs, vgprs_for_waves(target, waves));
  mir::RegisterCount budget{std::min({caps.sgprs, sgprs, uint32_t{processor.sgprs}}),
                            std::min<uint32_t>(file, processor.vgprs)};
  if (target.has(Feature::accumulator_registers))
    budget.agprs = target.has(Feature::unified_register_file) ? file - budget.vgprs : file;
  return budget;
}

/// A cap that an attribute sets is raised to what the ABI and the widest instructions need.
void apply_caps(const ir::Function& source, Target target, mir::RegisterCount& budget) {
  // The convention fixes SGPRs up to s34 and VGPRs up to v31, and an image sample reads 12 SGPRs at once.
  // Each floor adds a margin for temporaries, which is chosen, not derived.
  constexpr uint32_t kMinSgprs = 24;
  constexpr uint32_t kMinSgprsWithCalls = 40;
  constexpr uint32_t kMinVgprsWithCalls = 48;
  const ir::RegisterCaps caps = source.caps;
  if (caps.sgprs >= budget.sgprs && caps.vgprs >= budget.vgprs && caps.agprs >= budget.agprs) return;
  const bool has_calls = !source.kernel || source.has_dynamic_stack ||
                         std::ranges::any_of(source.blocks, [&](const ir::Block& block) {
                           return std::ranges::any_of(block.insts, [&](ir::Value value) {
                             return source[value].op == ir::Op::call;
                           });
                         });
  const uint32_t vgprs = std::min(budget.vgprs, std::max(caps.vgprs, has_calls ? kMinVgprsWithCalls : 0));
  budget.sgprs = std::min(budget.sgprs, std::max(caps.sgprs, has_calls ? kMinSgprsWithCalls : kMinSgprs));
  if (target.has(Feature::unified_register_file))
    budget.agprs += (budget.vgprs - vgprs) / model::kAgprAlign * model::kAgprAlign;
  budget.agprs = std::min(budget.agprs, caps.agprs);
  budget.vgprs = vgprs;
}

}  // namespace

mir::Function create_machine_function(const ir::Module& module, const ir::Function& source,
                                      mir::RegisterCount caps) {
  mir::Function fn;
  fn.name = source.name;
  fn.target = module.target;
  fn.target.modes = source.modes;
  fn.float_mode = source.float_mode;
  fn.frame = {.returns = !source.kernel, .runs_last = source.runs_last, .grows = source.has_dynamic_stack};
  unsigned waves = source.waves_of_callers;
  if (source.kernel) {
    fn.lds_bytes = source.kernel->lds_bytes;
    fn.max_group_size = source.kernel->signature.max_group_size;
    waves = std::max(waves_to_launch(fn.target, fn.max_group_size), source.kernel->min_waves);
  }
  fn.budget = budget_for(fn.target, waves, caps);
  apply_caps(source, fn.target, fn.budget);
  if (source.kernel) fn.budget.agprs = std::min(fn.budget.agprs, source.kernel->max_agprs);
  return fn;
}

}  // namespace lanewise::codegen
