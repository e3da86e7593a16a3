#include "codegen/select/outline.h"

#include <algorithm>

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

}  // namespace

mir::Function outline_function(const ir::Module& module, const ir::Function& source,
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
  if (source.kernel) fn.budget.agprs = std::min(fn.budget.agprs, source.kernel->max_agprs);
  return fn;
}

}  // namespace lanewise::codegen
