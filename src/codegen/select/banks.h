#pragma once

#include "codegen/select/structurize/plan.h"
#include "target/target.h"

namespace lanewise::codegen {

/// Says which values live in SGPRs: the uniform ones that the scalar unit can make from scalar operands.
/// Everything else is made by the vector unit, so no later pass has to move code there.
/// Costs: at most five walks over each outermost loop.
IdVector<ir::Value, uint8_t> choose_banks(const ir::Function& fn, const WavePlan& plan, Target target);

/// An address as a value plus a constant.
struct Displaced {
  ir::Value base;
  int64_t offset = 0;
  bool base_in_bounds =
      true;  ///< Whether `base` is known to be no higher than the address, or in its object.
  /// The same, even where a sum that does not wrap could start below an aperture.
  bool base_in_aperture = true;
};

Displaced split_displacement(const ir::Function& fn, ir::Value address);

}  // namespace lanewise::codegen
