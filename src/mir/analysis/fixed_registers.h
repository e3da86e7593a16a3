#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// The precoloured registers: those that the ABI or inline assembly fixes an operand to.
struct FixedRegisters {
  RegisterSet registers;
  RegisterCount ends;  ///< One past the highest in each bank, apart from VCC.

  bool operator==(const FixedRegisters&) const = default;
};

/// Costs: O(operands).
FixedRegisters find_fixed_registers(const Function& fn);

}  // namespace lanewise::mir
