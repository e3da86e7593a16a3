#pragma once

#include "codegen/select/structurize/plan.h"
#include "target/target.h"

namespace lanewise::codegen {

/// Register bank selection. Says which values live in SGPRs: the uniform ones that the scalar unit can make
/// from scalar operands. Everything else is made by the vector unit, so no later pass has to move code there.
/// Needs: the plan of `fn`. Changes nothing.
/// Costs: at most five walks over each outermost loop.
IdVector<ir::Value, uint8_t> choose_banks(const ir::Function& fn, const WavePlan& plan, Target target);

/// An address as a value plus a constant.
struct BaseOffset {
  ir::Value base;
  int64_t offset = 0;
  /// Whether `base` is known to be no higher than the address, or in its object.
  bool base_in_bounds = true;
  /// Whether it is in the address's object. For a flat address it is not enough that the sum does not wrap,
  /// as `base` could lie below the aperture.
  bool base_in_aperture = true;
};

BaseOffset split_constant_offset(const ir::Function& fn, ir::Value address);

}  // namespace lanewise::codegen
