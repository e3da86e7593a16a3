#include "codegen/encode/resources.h"

#include "mir/analysis/register_usage.h"

namespace lanewise::codegen {

object::Resources count_resources(const mir::Function& fn) {
  const mir::RegisterUsage used = mir::count_registers(fn);
  object::Resources resources{
      .sgprs = used.sgprs,
      .vgprs = used.vgprs,
      .lds_bytes = fn.lds_bytes,
      .scratch_bytes = fn.scratch_bytes,
      .sgpr_spills = fn.events[Event::sgpr_spills_to_lanes] + fn.events[Event::sgpr_spills_to_scratch],
      .vgpr_spills = fn.events[Event::vgpr_spills_to_scratch] + fn.events[Event::vgpr_spills_to_lds]};
  resources.uses_dynamic_stack = fn.frame.grows;
  resources.agprs = used.agprs;
  resources.uses_vcc = used.uses_vcc;
  return resources;
}

}  // namespace lanewise::codegen
