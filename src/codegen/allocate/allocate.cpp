#include "codegen/allocate/allocate.h"

#include <algorithm>
#include <utility>

#include "codegen/allocate/accumulators.h"
#include "codegen/allocate/assigner.h"
#include "codegen/allocate/edges.h"
#include "codegen/allocate/vcc.h"
#include "codegen/schedule/schedule.h"
#include "codegen/spill/spill.h"
#include "mir/convention.h"
#include "mir/walk.h"
#include "support/error.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;
using mir::Bank;
using mir::kStackPointer;
using mir::Operand;

// The calling convention has a run of caller-saved VGPRs after the arguments, and then the first callee-saved
// one.
constexpr Reg kFirstUnsavedVgpr = isa::vgpr(32);
constexpr Reg kFirstSavedVgpr = isa::vgpr(40);
constexpr unsigned kSavedVgprRun = 8;

template <typename Visit>
void for_each_operand(mir::Function& fn, Visit visit) {
  for (const mir::Block& block : fn.blocks) {
    for (const mir::Inst* phi : block.phis) std::ranges::for_each(phi->all_operands(), visit);
    for (const mir::Inst* inst : mir::walk(fn, block)) std::ranges::for_each(inst->all_operands(), visit);
  }
}

/// Whether the code might outgrow a branch's 16-bit offset, so that a long branch needs an SGPR pair.
bool may_need_long_branches(const mir::Function& fn, bool spills) {
  constexpr size_t kBranchReachDwords = 1 << 15;
  // With its waits, hints and copies, and the worst of reloading each operand.
  const size_t dwords_per_instruction = spills ? 64 : 8;
  size_t count = 0;
  for (const mir::Block& block : fn.blocks) count += block.phis.size() + block.insts.size();
  return fn.blocks.size() > 1 && count * dwords_per_instruction > kBranchReachDwords;
}

class Allocation {
 public:
  explicit Allocation(mir::Function& fn) : fn_(fn), storage_(fn.storage) {}

  void run() {
    place_lane_tables();
    storage_.first_lane_vgpr = wave_vgprs_ = number_wave_vgprs(fn_) + storage_.table_vgprs();
    take_demand(settle_literals(fn_));
    const RegisterSet fixed = find_fixed();
    if (fn_.target.has(Feature::accumulator_registers)) choose_agprs();
    choose_sgprs(fixed);
    bool spilled = spill_sgprs();
    choose_vgprs();
    spilled |= spill_if_needed(Bank::vgpr);
    place_vgpr_slots();
    spilled |= spill_if_needed(Bank::agpr);
    if (spilled) measure();
    if (storage_.vgpr_slots > storage_.first_scratch_vgpr_slot && !peak_.calls) {
      schedule_reloads(fn_, demand_, {usable(Bank::sgpr), usable(Bank::vgpr), usable(Bank::agpr)});
      find_peak();
    }
    if (!peak_.calls) trim_to_occupancy();

    RegisterFile file(usable_, fn_.target);
    const Boundaries boundaries = Assigner(fn_, demand_.live, file).run();
    fn_.allocated = true;
    connect_edges(fn_, demand_.live, boundaries);
    if (kept_vgprs() != 0) place_kept_vgprs();
  }

 private:
  /// Past a fair share of the VGPRs, they go to scratch.
  void place_lane_tables() {
    number_lane_tables(fn_);
    const unsigned below = fn_.frame.calls ? kFirstSavedVgpr.code - Reg::kFirstVgpr : 0;
    const unsigned share = std::max((fn_.budget.vgprs - std::min(below, fn_.budget.vgprs)) / 4, 2U);
    storage_.first_scratch_table = storage_.lane_tables <= share ? storage_.lane_tables : share - 2;
    if (!storage_.has_scratch_tables()) return;
    storage_.table_base = align_up(fn_.scratch_bytes, 4);
    fn_.scratch_bytes = storage_.table_base + 4 * (storage_.lane_tables - storage_.first_scratch_table);
  }

  /// Takes over what the scheduler measured, if it ran.
  void take_demand(bool blocks_changed) {
    if (!fn_.demand) return measure();
    demand_ = std::move(*std::exchange(fn_.demand, nullptr));
    if (blocks_changed) mir::update_peaks(fn_, demand_, [](mir::BlockId /*block*/) { return true; });
    find_peak();
  }

  void measure() {
    demand_ = mir::measure_demand(fn_);
    find_peak();
  }

  void find_peak() {
    peak_ = {};
    for (const mir::Pressure& pressure : demand_.peaks) peak_.raise_to(pressure);
  }

  bool is_unified() const { return fn_.target.has(Feature::unified_register_file); }
  unsigned kept_vgprs() const { return wave_vgprs_ + spare_vgprs_ + (uses_lds_ ? 1 : 0); }
  unsigned needed_agprs() const { return std::max(peak_.agprs, fixed_ends_.agprs); }

  unsigned usable(Bank bank) const { return usable_.of(bank).count(); }

  void keep_below(Bank bank, unsigned end) {
    for (; end < fn_.budget.of(bank); ++end) usable_.remove(RegisterFile::begin(bank) + end);
  }

  /// The registers that the ABI or inline assembly names.
  RegisterSet find_fixed() {
    RegisterSet fixed;
    for_each_operand(fn_, [&](const Operand& operand) {
      if (!operand.fixed || !operand.is_values()) return;
      fixed.add(operand.reg, operand.dwords);
      const Bank bank = mir::bank_of(operand.reg);
      if (bank == Bank::sgpr && operand.reg >= isa::kVcc) return;
      uint32_t& end = bank == Bank::sgpr   ? fixed_ends_.sgprs
                      : bank == Bank::agpr ? fixed_ends_.agprs
                                           : fixed_ends_.vgprs;
      end = std::max<uint32_t>(end, operand.reg.code + operand.dwords - RegisterFile::begin(bank).code);
    });
    return fixed;
  }

  void require(Bank bank, unsigned needed) const {
    if (needed <= fn_.budget.of(bank)) return;
    fail("the ABI and the registers kept for spilling need {} {}, but the budget is {}", needed,
         mir::registers_name(bank), fn_.budget.of(bank));
  }

  /// In a unified file an accumulator is as well off in VGPRs, where other instructions reach it too.
  void choose_agprs() {
    mir::RegisterCount& budget = fn_.budget;
    const bool overflows =
        budget.agprs != 0 && !fn_.frame.returns && peak_.vgprs + wave_vgprs_ > budget.vgprs;
    if (is_unified() && needed_agprs() > budget.agprs) {
      // Inline assembly asks for them.
      const uint32_t total = budget.vgprs + budget.agprs;
      budget.agprs = std::max(fixed_ends_.agprs, std::min(2 * needed_agprs(), total / 2));
      budget.vgprs = std::min(budget.vgprs, (total - std::min(total, budget.agprs)) / 4 * 4);
      measure();
    }
    if ((!is_unified() || overflows) && move_accumulators_to_agprs(fn_)) measure();
    require(Bank::agpr, fixed_ends_.agprs);
    usable_.add(isa::agpr(0), budget.agprs);
    if (peak_.agprs != 0) spare_vgprs_ = is_unified() ? 1 : 2;
  }

  void choose_sgprs(const RegisterSet& fixed) {
    require(Bank::sgpr, fixed_ends_.sgprs);
    usable_.add(isa::sgpr(0), fn_.budget.sgprs);
    usable_.add(isa::kVcc, RegisterFile::kVccRegisters);
    const bool has_pointers = peak_.calls || fn_.frame.has_pointers();
    if (has_pointers) {
      require(Bank::sgpr, mir::kFewestSgprsForCalls);
      for (unsigned i = 0; i < mir::kPointerRegisters; ++i) usable_.remove(kStackPointer + i);
    }
    if (has_pointers || fn_.scratch_bytes != 0) keep_scratch_resource(fixed);
    constexpr unsigned kLongBranchSgprs = 3;  // An aligned pair.
    const bool spills = peak_.calls || storage_.has_scratch_tables() ||
                        peak_.sgprs + kLongBranchSgprs > usable(Bank::sgpr) ||
                        peak_.vgprs + kept_vgprs() > fn_.budget.vgprs || peak_.agprs > fn_.budget.agprs;
    if (spills) keep_scratch_resource(fixed);
    // The encoder takes the convention's pair, or else the one above all that is used.
    const Reg pair = has_pointers ? mir::kLongBranchPair : isa::sgpr(fn_.budget.sgprs / 2 * 2 - 2);
    const Reg end = has_pointers ? pair + 2 : isa::sgpr(fn_.budget.sgprs);
    for (Reg reg = pair; reg < end && may_need_long_branches(fn_, spills); reg = reg + 1) {
      if (!fixed.has(reg)) usable_.remove(reg);
    }
    // A caller-saved register. Arguments may take all of the lowest.
    const unsigned limit = has_pointers ? mir::kLongBranchPair.code : mir::kReturnAddress.code;
    for (unsigned i = std::min(fn_.budget.sgprs, limit); spills && i-- > 0;) {
      if (mir::is_callee_saved(isa::sgpr(i))) continue;
      if (fixed.has(isa::sgpr(i)) || !usable_.has(isa::sgpr(i))) continue;
      storage_.spare_sgpr = isa::sgpr(i);
      usable_.remove(storage_.spare_sgpr);
      break;
    }
    if (spills && storage_.spare_sgpr.is_off()) require(Bank::sgpr, fn_.budget.sgprs + 1);
  }

  void keep_scratch_resource(const RegisterSet& fixed) {
    if (fn_.target.has(Feature::architected_scratch)) return;
    // The wave's offset into scratch arrives after the other inputs.
    if (!fn_.frame.returns)
      require(Bank::sgpr, mir::register_of(fn_, KernelInput::scratch_wave_offset).code + 1);
    for (unsigned i = 0; i < mir::kResourceDwords; ++i) {
      if (fixed.has(mir::kScratchResource + i))
        fail("s[0:3] hold the scratch resource, so inline assembly cannot name them");
      usable_.remove(mir::kScratchResource + i);
    }
  }

  bool spill_if_needed(Bank bank) {
    if (peak_.of(bank) <= (peak_.calls ? 0 : usable(bank))) return false;
    spill(fn_, demand_.live, demand_.peaks, bank, usable(bank));
    return true;
  }

  bool spill_sgprs() {
    if (!spill_if_needed(Bank::sgpr)) return false;
    // Past a fair share of the VGPRs, one more carries the remaining slots to scratch.
    const unsigned share = std::clamp(fn_.budget.vgprs / 8, 1U, kSavedVgprRun / 2);
    storage_.first_scratch_sgpr_slot = std::min(storage_.sgpr_slots, share * fn_.target.wave_size);
    wave_vgprs_ += divide_up(storage_.first_scratch_sgpr_slot, fn_.target.wave_size);
    if (storage_.first_scratch_sgpr_slot < storage_.sgpr_slots) ++wave_vgprs_;
    return true;
  }

  /// Whole-wave VGPRs go above the others, once those are known. With calls, lane tables and SGPR slots must
  /// survive them; other whole-wave values never live that long, and may lie just above the arguments.
  void choose_vgprs() {
    uses_lds_ = !peak_.calls && storage_.lds_room >= 8 * fn_.max_group_size &&
                peak_.vgprs + kept_vgprs() > fn_.budget.vgprs;
    require(Bank::vgpr, fixed_ends_.vgprs + kept_vgprs());
    usable_.add(isa::vgpr(0), fn_.budget.vgprs - (peak_.calls ? spare_vgprs_ : kept_vgprs()));
    const unsigned unsaved = std::min(storage_.first_lane_vgpr - storage_.table_vgprs(), kSavedVgprRun);
    for (unsigned i = 0; peak_.calls && i < wave_vgprs_; ++i) {
      const unsigned saved = i - unsaved;
      const Reg reg =
          i < unsaved ? kFirstUnsavedVgpr + i
                      : kFirstSavedVgpr + (saved / kSavedVgprRun * 2 * kSavedVgprRun + saved % kSavedVgprRun);
      require(Bank::vgpr, reg.code - Reg::kFirstVgpr + 1 + spare_vgprs_);
      storage_.wave_vgprs.push_back(reg);
      usable_.remove(reg);
    }
  }

  /// A callee would overwrite slots in AGPRs, or have to save them.
  void place_vgpr_slots() {
    uint32_t room = 0;
    if (uses_lds_) {
      room = storage_.lds_room / 4 / fn_.max_group_size;
    } else if (storage_.vgpr_slots != 0 && !peak_.calls && !fn_.frame.returns &&
               needed_agprs() < fn_.budget.agprs) {
      room = fn_.budget.agprs - needed_agprs();
      storage_.slot_agprs = isa::agpr(needed_agprs());
      keep_below(Bank::agpr, needed_agprs());
    }
    storage_.first_scratch_vgpr_slot = std::min(storage_.vgpr_slots, room);
  }

  /// Registers up to the next step of occupancy cost nothing, and save moves.
  void trim_to_occupancy() {
    const Target target = fn_.target;
    const unsigned vgprs = std::max(peak_.vgprs, fixed_ends_.vgprs) + kept_vgprs();
    const unsigned agprs =
        needed_agprs() + (storage_.slot_agprs.is_off() ? 0 : storage_.first_scratch_vgpr_slot);
    unsigned waves =
        waves_per_simd(target, vector_file_use(target, vgprs, agprs), fn_.lds_bytes, fn_.max_group_size);
    const unsigned room = vgprs_for_waves(target, waves);
    const unsigned vgpr_room = std::min(fn_.budget.vgprs, is_unified() ? (room - agprs) / 4 * 4 : room);
    keep_below(Bank::vgpr, std::max(vgpr_room, vgprs) - kept_vgprs());
    keep_below(Bank::agpr, std::max<unsigned>(agprs, is_unified() ? room - align_up(vgpr_room, 4) : room));

    // Besides those of values, some SGPRs are kept: the scratch resource, the pointers and a long branch's.
    const unsigned kept = fn_.budget.sgprs + RegisterFile::kVccRegisters - usable(Bank::sgpr);
    const unsigned sgprs = std::max(peak_.sgprs + kept + 3, fixed_ends_.sgprs);
    while (waves > 1 && numbered_sgprs(waves) < sgprs) --waves;
    if (numbered_sgprs(waves) >= sgprs) keep_below(Bank::sgpr, numbered_sgprs(waves));
  }

  unsigned numbered_sgprs(unsigned waves) const {
    return sgprs_for_waves(fn_.target, waves) -
           extra_sgprs(fn_.target, true, fn_.inputs.has(KernelInput::flat_scratch_init));
  }

  void place_kept_vgprs() {
    const auto is_whole_wave = [&](const Operand& operand) {
      return operand.is_values() && fn_.bank(operand.value()) == Bank::wave_vgpr;
    };
    Reg next = storage_.wave_vgprs.empty() ? isa::vgpr(1) : storage_.wave_vgprs.back() + 1;
    for_each_operand(fn_, [&](const Operand& operand) {
      if (operand.is_register() && operand.reg.is_vgpr() && !is_whole_wave(operand))
        next = std::max(next, operand.reg + operand.dwords);
    });
    for (; storage_.wave_vgprs.size() < wave_vgprs_; next = next + 1) storage_.wave_vgprs.push_back(next);
    if (spare_vgprs_ != 0) storage_.spare_vgprs = next;
    if (uses_lds_) storage_.lds_address = next + spare_vgprs_;
    for_each_operand(fn_, [&](Operand& operand) {
      if (is_whole_wave(operand)) operand.reg = storage_.wave_vgprs[operand.reg.code - Reg::kFirstVgpr];
    });
  }

  mir::Function& fn_;
  mir::Storage& storage_;
  mir::Demand demand_;
  mir::Pressure peak_;
  RegisterSet usable_;
  mir::RegisterCount fixed_ends_;
  unsigned wave_vgprs_ = 0;
  unsigned spare_vgprs_ = 0;
  bool uses_lds_ = false;
};

}  // namespace

void allocate_registers(mir::Function& fn) { Allocation(fn).run(); }

}  // namespace lanewise::codegen
