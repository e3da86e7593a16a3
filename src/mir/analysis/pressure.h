#pragma once

// Register pressure: how many registers code needs. The spiller keeps this within the budget, and the
// allocator's compaction can always place that many, so the two must count alike, and both count here.
// Halves and bytes pack without gaps, so the count is of bytes, rounded up to registers.

#include <algorithm>
#include <functional>
#include <vector>

#include "mir/analysis/liveness.h"

namespace lanewise::mir {

/// Whether an instruction is the last to read a value.
using Dies = std::function<bool(Value)>;

/// A use that needs particular registers: a tuple, a fixed use or a tied one.
struct Constraint {
  const Operand* use = nullptr;
  uint32_t copied = 0;  ///< A bit for each piece that needs a second register, as its first is taken or kept.
  bool frees = false;   ///< Whether a def may take its registers.
};

struct Constraints {
  /// Of equal uses that are neither fixed nor tied, only the first is listed.
  std::vector<Constraint> uses;
  /// The values that die here and that no listed use holds.
  std::vector<Value> dying_singles;
};

Constraints constraints_of(const Function& fn, const Inst& inst, Bank bank, const Dies& dies);

/// The registers that an instruction's whole operands need besides those of the values that are live before
/// it.
unsigned extra_registers(const Function& fn, const Inst& inst, Bank bank, const Dies& dies);

/// The same in bytes, and with a narrow def. That shares with no use, and a narrow use with no def, so that
/// compaction can pack the narrow values apart from the rest.
unsigned extra_bytes(const Function& fn, const Inst& inst, Bank bank, const Dies& dies);

struct Pressure {
  uint32_t sgprs = 0;
  uint32_t vgprs = 0;
  bool calls = false;
  uint32_t agprs = 0;

  bool operator==(const Pressure&) const = default;
  uint32_t of(Bank bank) const { return bank == Bank::sgpr ? sgprs : bank == Bank::agpr ? agprs : vgprs; }
  void raise_to(const Pressure& other) {
    *this = {std::max(sgprs, other.sgprs), std::max(vgprs, other.vgprs), calls || other.calls,
             std::max(agprs, other.agprs)};
  }
};

/// What is live, and the most registers that each block needs at once.
struct Demand {
  Liveness live;
  IdVector<BlockId, Pressure> peaks;

  /// Over all blocks.
  Pressure peak() const {
    Pressure highest;
    for (const Pressure& pressure : peaks) highest.raise_to(pressure);
    return highest;
  }
};

/// Costs: linear in the operands and in what is live.
Demand measure_demand(const Function& fn);

/// Measures the blocks for which `changed` holds again. What is live at their ends must be as it was.
void update_peaks(const Function& fn, Demand& demand, const std::function<bool(BlockId)>& changed);

}  // namespace lanewise::mir
