#pragma once

// What all vector ALU instructions share: operands are fetched with their modifiers, a row computes each
// lane, and the results are finished as the float mode says.

#include "emulator/lanes.h"
#include "emulator/semantics.h"

namespace lanewise::emulator {

struct VectorOperation {
  LaneRow row;
  isa::Inst inst;
  uint8_t selector = 0;
  bool clears_high_half = false;  ///< Of a 16-bit result's register.
  bool writes_exec = false;       ///< A compare's mask goes there too.
  bool is_scalar = false;         ///< It runs once, whatever exec holds, and writes an SGPR or SCC.
  uint8_t moved_source = 0;       ///< The one that DPP reads from other lanes.
  unsigned source_shift = 0;      ///< The first source is read from this bit.

  void operator()(Wave& wave) const;
};

/// Runs two operations as one instruction: both read their sources before either writes.
Action together(const VectorOperation& first, const VectorOperation& second);

}  // namespace lanewise::emulator
