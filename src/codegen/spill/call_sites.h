#pragma once

#include <vector>

#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// What a call asks of the registers.
struct CallSite {
  mir::BlockId block;
  mir::RegisterSet clobbers;
  mir::RegisterCount live_across;
  bool is_brief = false;  ///< As in `mir::Callee`.
};

/// Costs: linear in the operands and the live values of the blocks that call.
std::vector<CallSite> find_call_sites(const mir::Function& fn, const mir::Liveness& live);

/// The highest VGPR pressure if the values that live across long callees wait in memory wherever a block, or
/// a loop without calls, does not name them.
/// Costs: linear in the operands and the live values.
unsigned peak_without_waiting_vgprs(const mir::Function& fn, const mir::Demand& demand,
                                    std::span<const CallSite> calls);

/// How many of the allocatable registers of a bank a call leaves alone.
inline unsigned count_preserved(const mir::Function& fn, const mir::RegisterSet& clobbers, mir::Bank bank) {
  return fn.allocatable.registers.without(clobbers).of(bank).count();
}

}  // namespace lanewise::codegen
