#pragma once

// Short encodings write and read lane masks in VCC only, so it is kept for masks that die soon.

#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// In instructions. A mask that held VCC for longer would push too many others into long encodings. Tuned.
constexpr uint32_t kLongestStayInVcc = 24;

/// The lane mask that a vector instruction defines, or null.
inline mir::Operand* lane_mask_def(const mir::Inst& inst) {
  const isa::InstInfo& row = inst.info();
  const bool has_one = row.def_count != 0 && row.defs[row.def_count - 1].type == isa::DataType::lane_mask;
  return has_one && inst.def(row.def_count - 1).is_values() ? &inst.def(row.def_count - 1) : nullptr;
}

/// Before gfx10 only a short encoding has a literal. This fixes the lane mask of such an instruction to VCC
/// where that is free while it lives, and otherwise moves the literal to an SGPR.
/// Needs and leaves: SSA form.
/// Costs: linear.
mir::Preserved settle_literals(mir::Function& fn, mir::Analyses& analyses);

}  // namespace lanewise::codegen
