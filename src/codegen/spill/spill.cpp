#include "codegen/spill/spill.h"

#include <algorithm>

#include "codegen/spill/reserve.h"
#include "codegen/spill/spiller.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;

/// SGPR slots get at most an eighth of the VGPRs, and at most this many: 128 or 256 slots, which few kernels
/// pass.
constexpr unsigned kMostVgprsForSgprSlots = 4;

/// Returns whether the bank needed it. Spilling one bank leaves what `demand` says of the others true.
bool spill_bank(mir::Function& fn, const mir::Demand& demand, std::span<const CallSite> calls, Bank bank) {
  const unsigned limit = fn.allocatable.count(bank);
  // The registers that a call clobbers count as taken while it runs.
  IdVector<mir::BlockId, mir::Pressure> peaks = demand.peaks;
  for (const CallSite& call : calls) {
    const uint32_t taken = call.live_across.of(bank) + limit - count_preserved(fn, call.clobbers, bank);
    peaks[call.block].raise_to({.sgprs = taken, .vgprs = taken, .agprs = taken});
  }
  if (std::ranges::all_of(peaks, [&](const mir::Pressure& peak) { return peak.of(bank) <= limit; }))
    return false;
  Spiller(fn, demand.live, peaks, bank, limit).run();
  return true;
}

/// An SGPR's slot is a lane of a whole-wave VGPR. One more VGPR carries the slots that get none to scratch.
void place_sgpr_slots(mir::Function& fn) {
  mir::Storage& storage = fn.storage;
  const unsigned share = std::clamp(fn.budget.vgprs / 8, 1U, kMostVgprsForSgprSlots);
  storage.first_scratch_sgpr_slot = std::min(storage.sgpr_slots, share * fn.target.wave_size);
  fn.allocatable.wave_vgprs += divide_up(storage.first_scratch_sgpr_slot, fn.target.wave_size);
  if (storage.first_scratch_sgpr_slot < storage.sgpr_slots) ++fn.allocatable.wave_vgprs;
}

/// The first VGPR slots go to LDS if that was asked for, or else to free AGPRs. Only a kernel without calls
/// has those: a callee would overwrite them, or have to save them.
void place_vgpr_slots(mir::Function& fn, bool calls, unsigned needed_agprs) {
  mir::Storage& storage = fn.storage;
  uint32_t room = 0;
  if (fn.allocatable.needs_lds_address) {
    room = storage.lds_room / 4 / fn.max_group_size;
  } else if (storage.vgpr_slots != 0 && !calls && !fn.frame.returns && needed_agprs < fn.budget.agprs) {
    // The values in AGPRs keep some room to pack their tuples in, if the slots leave it. Tuned.
    constexpr unsigned kPackingRoom = 8;
    const unsigned spare = fn.budget.agprs - std::min(fn.budget.agprs, needed_agprs + storage.vgpr_slots);
    const unsigned first = needed_agprs + (needed_agprs == 0 ? 0 : std::min(spare, kPackingRoom));
    room = fn.budget.agprs - first;
    storage.slot_agprs = isa::agpr(first);
    for (unsigned i = 0; i < room; ++i) fn.allocatable.registers.remove(storage.slot_agprs + i);
  }
  storage.first_scratch_vgpr_slot = std::min(storage.vgpr_slots, room);
}

}  // namespace

mir::Preserved spill(mir::Function& fn, mir::Analyses& analyses) {
  const mir::Demand& demand = analyses.demand();
  const mir::FixedRegisters& fixed = analyses.fixed_registers();
  const mir::Pressure peak = demand.peak();
  fn.allocatable = {.wave_vgprs = fn.storage.first_lane_vgpr};
  if (fn.target.has(Feature::accumulator_registers)) {
    require_registers(fn, Bank::agpr, fixed.ends.agprs);
    fn.allocatable.registers.add(isa::agpr(0), fn.budget.agprs);
    if (peak.agprs != 0) fn.allocatable.spare_vgprs = fn.target.has(Feature::unified_register_file) ? 1 : 2;
  }
  if (fn.has_narrow_values) fn.allocatable.spare_vgprs = std::max(fn.allocatable.spare_vgprs, 1U);

  const std::vector<CallSite> calls = peak.calls ? find_call_sites(fn, demand.live) : std::vector<CallSite>();
  reserve_sgprs(fn, peak, fixed);
  if (peak.calls) keep_occupancy_around_calls(fn, Bank::sgpr, peak, fixed, calls);
  bool spilled = spill_bank(fn, demand, calls, Bank::sgpr);
  if (spilled) place_sgpr_slots(fn);
  reserve_vgprs(fn, peak, fixed);
  if (peak.calls) {
    mir::Pressure lean = peak;
    lean.vgprs = peak_without_waiting_vgprs(fn, demand, calls);
    keep_occupancy_around_calls(fn, Bank::vgpr, lean, fixed, calls);
  }
  spilled |= spill_bank(fn, demand, calls, Bank::vgpr);
  place_vgpr_slots(fn, peak.calls, std::max(peak.agprs, fixed.ends.agprs));
  spilled |= spill_bank(fn, demand, calls, Bank::agpr);
  return mir::all_but_demand_if(spilled);
}

}  // namespace lanewise::codegen
