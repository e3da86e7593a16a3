#include "codegen/allocate/allocate.h"

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "codegen/allocate/edges.h"
#include "codegen/spill/spill.h"
#include "mir/convention.h"
#include "support/error.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;
using mir::Bank;
using mir::kStackPointer;
using mir::Operand;

// The calling convention's stack, frame and base pointers, and its first run of callee-saved VGPRs.
constexpr unsigned kPointerRegisters = 3;
constexpr Reg kFirstSavedVgpr = isa::vgpr(40);
constexpr unsigned kSavedVgprRun = 8;

template <typename Visit>
void for_each_operand(mir::Function& fn, Visit visit) {
  for (const mir::Block& block : fn.blocks) {
    for (const auto* list : {&block.phis, &block.insts}) {
      for (const mir::Inst* inst : *list)
        std::ranges::for_each(std::span(inst->operands, inst->def_count + inst->use_count), visit);
    }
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
    storage_.first_lane_vgpr = wave_vgprs_ = number_wave_vgprs(fn_);
    measure();
    choose_sgprs();
    const bool spilled_sgprs = spill_sgprs();
    choose_vgprs();
    if (spill_vgprs() || spilled_sgprs) measure();

    // Registers up to the next step of occupancy cost nothing, and save moves.
    const unsigned kept = wave_vgprs_ + (uses_lds_ ? 1 : 0);
    const unsigned waves = waves_per_simd(fn_.target, peak_.vgprs + kept, fn_.lds_bytes, fn_.max_group_size);
    for (unsigned i = std::max(vgprs_for_waves(fn_.target, waves), highest_fixed_vgpr_ + kept);
         i < fn_.budget.vgprs; ++i) {
      if (!peak_.calls) usable_.remove(isa::vgpr(i - kept));
    }
    RegisterFile file(usable_);
    const Boundaries boundaries = Assigner(fn_, live_, file).run();
    fn_.allocated = true;
    connect_edges(fn_, live_, boundaries);
    if (kept != 0) place_kept_vgprs();
  }

 private:
  void measure() {
    live_ = mir::compute_liveness(fn_);
    pressure_ = mir::measure_pressure(fn_, live_);
    peak_ = {};
    for (const mir::Pressure& pressure : pressure_) peak_.raise_to(pressure);
  }

  unsigned usable(Bank bank) const {
    return usable_.count(RegisterFile::begin(bank), RegisterFile::begin(bank) + Reg::kFirstVgpr);
  }

  /// The registers that the ABI or inline assembly names must be within the budget.
  RegisterSet find_fixed() {
    RegisterSet fixed;
    for_each_operand(fn_, [&](const Operand& operand) {
      if (!operand.fixed || !operand.is_values()) return;
      fixed.add(operand.reg, operand.dwords);
      const bool vector = operand.reg.is_vgpr();
      const unsigned needed = operand.reg.code + operand.dwords - (vector ? Reg::kFirstVgpr : 0);
      if (vector) highest_fixed_vgpr_ = std::max(highest_fixed_vgpr_, needed);
      if (vector || operand.reg < isa::kVcc) require(vector ? Bank::vgpr : Bank::sgpr, needed);
    });
    return fixed;
  }

  void require(Bank bank, unsigned needed) const {
    const unsigned budget = bank == Bank::sgpr ? fn_.budget.sgprs : fn_.budget.vgprs;
    if (needed <= budget) return;
    fail("the ABI and the registers kept for spilling need {} {}, but the budget is {}", needed,
         bank == Bank::sgpr ? "SGPRs" : "VGPRs", budget);
  }

  void choose_sgprs() {
    const RegisterSet fixed = find_fixed();
    usable_.add(isa::sgpr(0), fn_.budget.sgprs);
    usable_.add(isa::kVcc, RegisterFile::kVccRegisters);
    const bool has_pointers = peak_.calls || fn_.frame.has_pointers();
    if (has_pointers) {
      require(Bank::sgpr, kStackPointer.code + kPointerRegisters);
      for (unsigned i = 0; i < kPointerRegisters; ++i) usable_.remove(kStackPointer + i);
    }
    constexpr unsigned kLongBranchSgprs = 3;  // An aligned pair.
    const bool spills = peak_.calls || peak_.sgprs + kLongBranchSgprs > usable(Bank::sgpr) ||
                        peak_.vgprs + wave_vgprs_ > fn_.budget.vgprs;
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

  bool spill_sgprs() {
    if (!peak_.calls && peak_.sgprs <= usable(Bank::sgpr)) return false;
    storage_.sgpr_slots = spill(fn_, live_, pressure_, Bank::sgpr, usable(Bank::sgpr));
    // Past a fair share of the VGPRs, one more carries the remaining slots to scratch.
    const unsigned share = std::clamp(fn_.budget.vgprs / 8, 1U, kSavedVgprRun / 2);
    storage_.first_scratch_sgpr_slot = std::min(storage_.sgpr_slots, share * fn_.target.wave_size);
    wave_vgprs_ += divide_up(storage_.first_scratch_sgpr_slot, fn_.target.wave_size);
    if (storage_.first_scratch_sgpr_slot < storage_.sgpr_slots) ++wave_vgprs_;
    return true;
  }

  /// Whole-wave VGPRs must survive calls; otherwise they go above the others, once those are known.
  void choose_vgprs() {
    uses_lds_ = !peak_.calls && storage_.lds_room >= 8 * fn_.max_group_size &&
                peak_.vgprs + wave_vgprs_ > fn_.budget.vgprs;
    const unsigned kept = wave_vgprs_ + (uses_lds_ ? 1 : 0);
    require(Bank::vgpr, highest_fixed_vgpr_ + kept);
    usable_.add(isa::vgpr(0), peak_.calls ? fn_.budget.vgprs : fn_.budget.vgprs - kept);
    for (unsigned i = 0; peak_.calls && i < wave_vgprs_; ++i) {
      const Reg reg = kFirstSavedVgpr + (i / kSavedVgprRun * 2 * kSavedVgprRun + i % kSavedVgprRun);
      require(Bank::vgpr, reg.code - Reg::kFirstVgpr + 1);
      storage_.wave_vgprs.push_back(reg);
      usable_.remove(reg);
    }
  }

  bool spill_vgprs() {
    if (!peak_.calls && peak_.vgprs <= usable(Bank::vgpr)) return false;
    storage_.vgpr_slots = spill(fn_, live_, pressure_, Bank::vgpr, usable(Bank::vgpr));
    if (uses_lds_)
      storage_.first_scratch_vgpr_slot =
          std::min(storage_.vgpr_slots, storage_.lds_room / 4 / fn_.max_group_size);
    return true;
  }

  void place_kept_vgprs() {
    const auto is_whole_wave = [&](const Operand& operand) {
      return operand.is_values() && fn_.bank(operand.value()) == Bank::wave_vgpr;
    };
    Reg next = isa::vgpr(1);
    for_each_operand(fn_, [&](const Operand& operand) {
      if (operand.is_register() && operand.reg.is_vgpr() && !is_whole_wave(operand))
        next = std::max(next, operand.reg + operand.dwords);
    });
    for (; storage_.wave_vgprs.size() < wave_vgprs_; next = next + 1) storage_.wave_vgprs.push_back(next);
    if (uses_lds_) storage_.lds_address = next;
    for_each_operand(fn_, [&](Operand& operand) {
      if (is_whole_wave(operand)) operand.reg = storage_.wave_vgprs[operand.reg.code - Reg::kFirstVgpr];
    });
  }

  mir::Function& fn_;
  mir::Storage& storage_;
  mir::Liveness live_;
  IdVector<mir::BlockId, mir::Pressure> pressure_;
  mir::Pressure peak_;
  RegisterSet usable_;
  unsigned wave_vgprs_ = 0;
  unsigned highest_fixed_vgpr_ = 0;
  bool uses_lds_ = false;
};

}  // namespace

void allocate_registers(mir::Function& fn) { Allocation(fn).run(); }

}  // namespace lanewise::codegen
