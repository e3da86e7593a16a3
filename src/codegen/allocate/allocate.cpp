#include "codegen/allocate/allocate.h"

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "codegen/allocate/edges.h"
#include "codegen/allocate/reach.h"
#include "mir/walk.h"
#include "target/model/registers.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;
using mir::Bank;
using mir::Operand;

unsigned numbered_sgprs(const mir::Function& fn, unsigned waves) {
  return sgprs_for_waves(fn.target, waves) -
         extra_sgprs(fn.target, true, fn.inputs.has(KernelInput::flat_scratch_init));
}

/// The allocatable registers up to the next step of occupancy. Those above the pressure cost nothing, and
/// save moves.
RegisterSet within_occupancy(const mir::Function& fn, const mir::Pressure& peak,
                             mir::RegisterCount fixed_ends) {
  RegisterSet usable = fn.allocatable.registers;
  const auto keep_below = [&](Bank bank, unsigned end) {
    for (; end < fn.budget.of(bank); ++end) usable.remove(mir::first_register(bank) + end);
  };
  const Target target = fn.target;
  const bool is_unified = target.has(Feature::unified_register_file);
  const unsigned reserved_vgprs = fn.allocatable.reserved_vgprs();
  const unsigned vgprs = std::max(peak.vgprs, fixed_ends.vgprs) + reserved_vgprs;
  const mir::Storage& storage = fn.storage;
  const bool has_slots = !storage.slot_agprs.is_off();
  const unsigned agprs = has_slots
                             ? storage.slot_agprs.code - Reg::kFirstAgpr + storage.first_scratch_vgpr_slot
                             : std::max(peak.agprs, fixed_ends.agprs);
  unsigned waves =
      waves_per_simd(target, vector_file_use(target, vgprs, agprs), fn.lds_bytes, fn.max_group_size);
  const unsigned room = vgprs_for_waves(target, waves);
  // The banks of a unified file share what is spare.
  const unsigned spare = room - std::min(room, vector_file_use(target, vgprs, agprs));
  const unsigned agpr_share = agprs + (agprs == 0 || has_slots ? 0 : spare / 2);
  const unsigned vgpr_room =
      std::min(fn.budget.vgprs, is_unified ? (room - std::min(agpr_share, fn.budget.agprs)) /
                                                 model::kAgprAlign * model::kAgprAlign
                                           : room);
  keep_below(Bank::vgpr, std::max(vgpr_room, vgprs) - reserved_vgprs);
  keep_below(Bank::agpr,
             std::max<unsigned>(agprs, is_unified ? room - align_up(vgpr_room, model::kAgprAlign) : room));

  constexpr unsigned kAlignmentGap = 3;  // The most that aligning an SGPR tuple to four wastes.
  const unsigned reserved_sgprs = fn.budget.sgprs + mir::kVccRegisters - fn.allocatable.count(Bank::sgpr);
  const unsigned sgprs = std::max(peak.sgprs + reserved_sgprs + kAlignmentGap, fixed_ends.sgprs);
  while (waves > 1 && numbered_sgprs(fn, waves) < sgprs) --waves;
  if (numbered_sgprs(fn, waves) >= sgprs) keep_below(Bank::sgpr, numbered_sgprs(fn, waves));
  return usable;
}

/// They go just above the highest VGPR that a value got, unless calls have decided their place already.
void place_reserved_vgprs(mir::Function& fn) {
  const mir::Allocatable& reserved = fn.allocatable;
  mir::Storage& storage = fn.storage;
  const auto is_whole_wave = [&](const Operand& operand) {
    return operand.is_values() && fn.bank(operand.value()) == Bank::wave_vgpr;
  };
  Reg next = storage.wave_vgprs.empty() ? isa::vgpr(1) : storage.wave_vgprs.back() + 1;
  bool has_tuples = false;
  for_each_operand(fn, [&](const Operand& operand) {
    has_tuples |= is_whole_wave(operand) && operand.dwords > 1;
    if (operand.is_register() && operand.reg.is_vgpr() && !is_whole_wave(operand))
      next = std::max(next, operand.reg + operand.dwords);
  });
  for (; storage.wave_vgprs.size() < reserved.wave_vgprs; next = next + 1) storage.wave_vgprs.push_back(next);
  if (reserved.spare_vgprs != 0) storage.spare_vgprs = next;
  if (reserved.needs_lds_address) storage.lds_address = next + reserved.spare_vgprs;
  const unsigned skipped = has_tuples ? (storage.wave_vgprs[0].code - Reg::kFirstVgpr) % 2 : 0;
  for_each_operand(fn, [&](Operand& operand) {
    if (is_whole_wave(operand))
      operand.reg = storage.wave_vgprs[operand.reg.code - Reg::kFirstVgpr + skipped];
  });
}

}  // namespace

mir::Preserved allocate_registers(mir::Function& fn, mir::Analyses& analyses) {
  const mir::Demand& demand = analyses.demand();
  const mir::Pressure peak = demand.peak();
  RegisterFile file(
      peak.calls ? fn.allocatable.registers : within_occupancy(fn, peak, analyses.fixed_registers().ends),
      fn.target);
  const Boundaries boundaries = Assigner(fn, demand, file).run();
  fn.allocated = true;
  connect_edges(fn, demand.live, boundaries);
  if (fn.has_narrow_values) aim_at_parts(fn);
  if (fn.allocatable.reserved_vgprs() != 0) place_reserved_vgprs(fn);
  fn.allocatable = {};
  return {};
}

}  // namespace lanewise::codegen
