#include "codegen/spill/reserve.h"

#include <algorithm>

#include "mir/convention.h"
#include "support/error.h"
#include "target/model/code_layout.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;
using mir::Bank;

/// Whether the code might outgrow a branch's offset, so that a long branch needs an SGPR pair.
bool may_need_long_branches(const mir::Function& fn, bool spills) {
  constexpr size_t kBranchReachDwords = 1 << (model::kBranchOffsetBits - 1);
  // A generous guess: the instruction with its waits, hints and copies, and with spills a reload of each
  // operand.
  const size_t dwords_per_instruction = spills ? 64 : 8;
  size_t count = 0;
  for (const mir::Block& block : fn.blocks) count += block.phis.size() + block.insts.size();
  for (const std::string& text : fn.assemblies) count += std::ranges::count(text, '\n');
  return fn.blocks.size() > 1 && count * dwords_per_instruction > kBranchReachDwords;
}

void reserve_scratch_resource(mir::Function& fn, const mir::RegisterSet& fixed) {
  if (fn.target.has(Feature::architected_scratch)) return;
  // The wave's offset into scratch arrives after the other inputs.
  if (!fn.frame.returns)
    require_registers(fn, Bank::sgpr, mir::register_of(fn, KernelInput::scratch_wave_offset).code + 1);
  for (unsigned i = 0; i < mir::kResourceDwords; ++i) {
    if (fixed.has(mir::kScratchResource + i))
      fail("s[0:3] hold the scratch resource, so inline assembly cannot name them");
    fn.allocatable.registers.remove(mir::kScratchResource + i);
  }
}

/// The encoder takes the calling convention's pair, or in a kernel without a stack the one above all that is
/// used.
void reserve_long_branch_pair(mir::Function& fn, const mir::RegisterSet& fixed, bool has_pointers) {
  const Reg pair = has_pointers ? mir::kLongBranchPair : isa::sgpr(fn.budget.sgprs / 2 * 2 - 2);
  const Reg end = has_pointers ? pair + 2 : isa::sgpr(fn.budget.sgprs);
  for (Reg reg = pair; reg < end; reg = reg + 1) {
    if (!fixed.has(reg)) fn.allocatable.registers.remove(reg);
  }
}

/// It is the highest caller-saved register that is left, since arguments may take all of the lowest.
void reserve_spare_sgpr(mir::Function& fn, const mir::RegisterSet& fixed, bool has_pointers) {
  const unsigned limit = has_pointers ? mir::kLongBranchPair.code : mir::kReturnAddress.code;
  for (unsigned i = std::min(fn.budget.sgprs, limit); i-- > 0;) {
    const Reg reg = isa::sgpr(i);
    if (mir::is_callee_saved(reg) || fixed.has(reg) || !fn.allocatable.registers.has(reg)) continue;
    fn.storage.spare_sgpr = reg;
    return fn.allocatable.registers.remove(reg);
  }
  require_registers(fn, Bank::sgpr, fn.budget.sgprs + 1);
}

/// Lane tables and SGPR slots must survive calls, so they take VGPRs that no callee clobbers. Other
/// whole-wave values never live that long, and take those just above the arguments.
void place_wave_vgprs_around_calls(mir::Function& fn) {
  const unsigned brief = std::min(fn.storage.first_lane_vgpr - fn.storage.table_vgprs(), model::kSavedRun);
  const mir::RegisterSet clobbers = mir::clobbers_of_callees(fn);
  unsigned number = model::kFirstTemporaryVgpr;
  for (unsigned i = 0; i < fn.allocatable.wave_vgprs; ++i, ++number) {
    while (i >= brief && number < model::kMaxVgprs && clobbers.has(isa::vgpr(number))) ++number;
    require_registers(fn, Bank::vgpr, number + 1 + fn.allocatable.spare_vgprs);
    fn.storage.wave_vgprs.push_back(isa::vgpr(number));
    fn.allocatable.registers.remove(isa::vgpr(number));
  }
}

/// One past the lowest `count` registers of a bank that are in the set, or past all if it has fewer.
unsigned end_of_lowest(const mir::RegisterSet& set, Bank bank, unsigned count) {
  unsigned end = 0;
  set.of(bank).visit_while([&](unsigned number) {
    if (count == 0) return false;
    --count;
    end = number + 1;
    return true;
  });
  return end;
}

/// How many registers of a bank the function and its callees need, with no spills around brief ones.
unsigned needed_with_calls(const mir::Function& fn, const mir::RegisterSet& open, Bank bank,
                           const mir::Pressure& peak, std::span<const CallSite> calls) {
  unsigned needed = end_of_lowest(open, bank, peak.of(bank));
  for (const mir::Callee& callee : fn.callees) needed = std::max(needed, callee.registers.of(bank));
  for (const CallSite& call : calls) {
    if (call.is_brief)
      needed = std::max(needed, end_of_lowest(open.without(call.clobbers), bank, call.live_across.of(bank)));
  }
  return needed;
}

}  // namespace

void require_registers(const mir::Function& fn, Bank bank, unsigned needed) {
  if (needed <= fn.budget.of(bank)) return;
  fail("the ABI and the registers kept for spilling need {} {}, but the budget is {}", needed,
       mir::registers_name(bank), fn.budget.of(bank));
}

void reserve_sgprs(mir::Function& fn, const mir::Pressure& peak, const mir::FixedRegisters& fixed) {
  mir::Allocatable& allocatable = fn.allocatable;
  require_registers(fn, Bank::sgpr, fixed.ends.sgprs);
  allocatable.registers.add(isa::sgpr(0), fn.budget.sgprs);
  allocatable.registers.add(isa::kVcc, mir::kVccRegisters);
  const bool has_pointers = peak.calls || fn.frame.has_pointers();
  if (has_pointers) {
    require_registers(fn, Bank::sgpr, mir::kFewestSgprsForCalls);
    for (unsigned i = 0; i < mir::kPointerRegisters; ++i)
      allocatable.registers.remove(mir::kStackPointer + i);
  }
  if (has_pointers || fn.scratch_bytes != 0) reserve_scratch_resource(fn, fixed.registers);

  constexpr unsigned kLongBranchSgprs = 3;  // A pair, and one that its alignment may waste.
  const bool may_spill = peak.calls || fn.storage.has_scratch_tables() ||
                         peak.sgprs + kLongBranchSgprs > allocatable.count(Bank::sgpr) ||
                         peak.vgprs + allocatable.reserved_vgprs() > fn.budget.vgprs ||
                         peak.agprs > fn.budget.agprs;
  if (may_spill) reserve_scratch_resource(fn, fixed.registers);
  if (may_need_long_branches(fn, may_spill)) reserve_long_branch_pair(fn, fixed.registers, has_pointers);
  if (may_spill) reserve_spare_sgpr(fn, fixed.registers, has_pointers);
}

void reserve_vgprs(mir::Function& fn, const mir::Pressure& peak, const mir::FixedRegisters& fixed) {
  mir::Allocatable& allocatable = fn.allocatable;
  // The address takes a VGPR itself, so LDS gains nothing unless it has room for two dwords a work-item.
  allocatable.needs_lds_address = !peak.calls && fn.storage.lds_room >= 8 * fn.max_group_size &&
                                  peak.vgprs + allocatable.reserved_vgprs() > fn.budget.vgprs;
  require_registers(fn, Bank::vgpr, fixed.ends.vgprs + allocatable.reserved_vgprs());
  allocatable.registers.add(
      isa::vgpr(0), fn.budget.vgprs - (peak.calls ? allocatable.spare_vgprs : allocatable.reserved_vgprs()));
  if (peak.calls) place_wave_vgprs_around_calls(fn);
}

void keep_occupancy_around_calls(mir::Function& fn, Bank bank, const mir::Pressure& peak,
                                 const mir::FixedRegisters& fixed, std::span<const CallSite> calls) {
  const Target target = fn.target;
  mir::RegisterSet open = fn.allocatable.registers;
  if (bank == Bank::sgpr) open.add(isa::vgpr(0), fn.budget.vgprs);  // They are not reserved yet.
  const auto needed = [&](Bank of) {
    return std::max(fixed.ends.of(of), needed_with_calls(fn, open, of, peak, calls));
  };
  const unsigned agprs = needed(Bank::agpr);
  unsigned vgprs = needed(Bank::vgpr);
  if (!fn.storage.wave_vgprs.empty())
    vgprs = std::max(vgprs, fn.storage.wave_vgprs.back().code - Reg::kFirstVgpr + 1U);
  // Where the convention holds, the return address waits in a lane of the first callee-saved VGPR.
  if (fn.frame.returns && mir::clobbers_of_callees(fn).has(isa::vgpr(model::kFirstSavedVgpr - 1)))
    vgprs = std::max(vgprs, model::kFirstSavedVgpr + 1);
  const unsigned spare = fn.allocatable.spare_vgprs;
  // A function does not know its kernels' groups, so every wave counts.
  unsigned waves = waves_per_simd(target, vector_file_use(target, vgprs + spare, agprs), fn.lds_bytes,
                                  fn.frame.returns ? target.wave_size : fn.max_group_size);
  unsigned end = 0;
  if (bank == Bank::vgpr) {
    const unsigned room = vgprs_for_waves(target, waves);
    const unsigned others = spare + (target.has(Feature::unified_register_file) ? agprs : 0);
    end = std::max(vgprs, room - std::min<unsigned>(room, align_up(others, model::kAgprAlign)));
  } else {
    const auto room = [&] { return sgprs_for_waves(target, waves) - extra_sgprs(target, true, true); };
    const unsigned sgprs = needed(Bank::sgpr);
    while (waves > 1 && room() < sgprs) --waves;
    end = std::max(sgprs, room());
  }
  for (; end < fn.budget.of(bank); ++end) fn.allocatable.registers.remove(mir::first_register(bank) + end);
}

}  // namespace lanewise::codegen
