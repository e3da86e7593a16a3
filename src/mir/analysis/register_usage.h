#pragma once

#include <bitset>

#include "mir/function.h"

namespace lanewise::mir {

/// How many registers of each bank a wave must be given.
struct RegisterUsage {
  uint32_t sgprs = 0;  ///< Without VCC.
  uint32_t vgprs = 0;
  uint32_t agprs = 0;
  bool uses_vcc = false;
};

/// Counts up to the highest register that allocated code touches or that the hardware fills at launch.
/// Costs: O(operands).
RegisterUsage count_registers(const Function& fn);

/// A bit for each `isa::Reg::code`.
using RegisterBits = std::bitset<isa::Reg::kEnd>;

/// The registers that allocated code reads or writes.
/// Costs: O(operands).
RegisterBits touched_registers(const Function& fn);

/// The registers that allocated code writes, apart from what its callees do.
/// Costs: O(operands).
RegisterSet written_registers(const Function& fn);

}  // namespace lanewise::mir
