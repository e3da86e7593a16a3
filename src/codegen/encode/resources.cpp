#include "codegen/encode/resources.h"

#include "mir/analysis/register_usage.h"

namespace lanewise::codegen {

object::Resources count_resources(const mir::Function& fn) {
  const mir::RegisterUsage used = mir::count_registers(fn);
  return {.sgprs = used.sgprs,
          .vgprs = used.vgprs,
          .agprs = used.agprs,
          .lds_bytes = fn.lds_bytes,
          .scratch_bytes = fn.scratch_bytes,
          .sgpr_spills = fn.events[Event::sgpr_spills_to_lanes] + fn.events[Event::sgpr_spills_to_scratch],
          .vgpr_spills = fn.events[Event::vgpr_spills_to_scratch] + fn.events[Event::vgpr_spills_to_lds],
          .uses_vcc = used.uses_vcc,
          .uses_dynamic_stack = fn.frame.grows};
}

}  // namespace lanewise::codegen
