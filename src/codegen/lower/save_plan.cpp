#include "codegen/lower/save_plan.h"

#include <algorithm>

#include "mir/analysis/register_usage.h"
#include "mir/analysis/save_point.h"
#include "mir/convention.h"
#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Reg;

bool is_call(const mir::Inst* inst) { return inst->is(isa::Op::s_swappc_b64); }

class SavePlanner {
 public:
  explicit SavePlanner(const mir::Function& fn)
      : fn_(fn), caller_saved_(mir::caller_saved_registers(fn.target)), touched_(mir::touched_registers(fn)) {
    for (const mir::Block& block : fn.blocks) {
      plan_.calls |= std::ranges::any_of(block.insts, is_call);
      instructions_ += block.insts.size();
    }
    if (plan_.calls) clobbered_ = mir::clobbers_of_callees(fn);
    plan_.realigns = fn.frame.align > mir::kStackAlign;
    plan_.sets_frame_pointer = fn.storage.frame_base == mir::kFramePointer &&
                               (touched_[mir::kFramePointer.code] || fn.frame.grows || plan_.realigns);
  }

  SavePlan run(const mir::Dominators& dominators) && {
    if (!fn_.frame.runs_last) choose_registers();
    shrink_wrap(dominators);
    copy_sgprs();
    if (!plan_.sgprs.empty()) choose_carriers();
    return std::move(plan_);
  }

 private:
  /// A closed function leaves saving to its callers, which know what is live. But their SGPR slots and lane
  /// tables must be in VGPRs that survive, so it preserves the last run of its budget. A long function also
  /// preserves the first, which costs it little, and keeps those VGPRs from costing a wave.
  bool must_preserve(Reg reg) const {
    if (caller_saved_.has(reg) || (reg.is_scalar() && reg >= isa::sgpr(fn_.target.processor->sgprs)))
      return false;
    if (!fn_.frame.is_closed) return true;
    if (!reg.is_vgpr()) return false;
    const unsigned number = reg.code - Reg::kFirstVgpr;
    return number + 2 * model::kSavedRun >= fn_.budget.vgprs ||
           (number < model::kFirstSavedVgpr + model::kSavedRun &&
            instructions_ > mir::kMostBriefInstructions);
  }

  void choose_registers() {
    const mir::RegisterSet written = mir::written_registers(fn_);
    for (Reg reg{0}; !(reg = written.next(reg, isa::kOff)).is_off(); reg = reg + 1) {
      if (reg != mir::kStackPointer && must_preserve(reg))
        (reg.is_scalar() ? plan_.sgprs : plan_.vgprs).push_back(reg);
    }
    if (plan_.sets_frame_pointer) plan_.sgprs.push_back(mir::kFramePointer);
    if (plan_.realigns) plan_.sgprs.push_back(mir::kBasePointer);
    for (const Reg reg : fn_.storage.wave_vgprs) save_vgpr(reg);
  }

  void save_vgpr(Reg reg) {
    if (std::ranges::count(plan_.vgprs, reg) == 0) plan_.vgprs.push_back(reg);
  }

  /// The first of `count` aligned SGPRs that hold nothing, are free to be overwritten and are none of
  /// `excluded`; or off. Lower ones may hold arguments that are only passed on, and higher ones cost waves.
  Reg take_sgprs(unsigned count, const mir::RegisterSet& excluded) {
    constexpr unsigned kEnd = 64;
    for (Reg first = isa::sgpr(align_up(mir::kFewestSgprsForCalls, count));
         first + count <= isa::sgpr(std::min(kEnd, fn_.budget.sgprs)); first = first + count) {
      const auto is_idle = [&](Reg reg) {
        return !touched_[reg.code] && !must_preserve(reg) && !excluded.has(reg) &&
               reg != mir::kLongBranchPair && reg != mir::kLongBranchPair + 1;
      };
      if (!is_idle(first) || !is_idle(first + (count - 1))) continue;
      touched_[first.code] = touched_[first.code + count - 1] = true;
      return first;
    }
    return isa::kOff;
  }

  void shrink_wrap(const mir::Dominators& dominators) {
    mir::RegisterSet guarded;
    for (const auto* list : {&plan_.vgprs, &plan_.sgprs}) {
      for (const Reg reg : *list) guarded.add(reg);
    }
    if (plan_.calls || plan_.sets_frame_pointer) guarded.add(mir::kStackPointer, mir::kPointerRegisters);
    const mir::BlockId point = mir::find_save_point(fn_, dominators, [&](const mir::Inst& inst) {
      bool needs = is_call(&inst);
      const auto visit = [&](mir::RegisterRange range) {
        needs |= !guarded.next({range.first}, {range.end}).is_off();
      };
      mir::for_each_read(inst, fn_.target, visit);
      mir::for_each_write(inst, fn_.target, visit);
      return needs;
    });
    if (point == plan_.point) return;
    const Reg keeper = take_sgprs(fn_.target.lane_mask_dwords(), {});
    if (keeper.is_off()) return;
    plan_.point = point;
    plan_.exec_keeper = keeper;
  }

  void copy_sgprs() {
    std::erase_if(plan_.sgprs, [&](Reg reg) {
      const Reg keeper = take_sgprs(1, clobbered_);
      if (!keeper.is_off()) plan_.copies.push_back({reg, keeper});
      return !keeper.is_off();
    });
  }

  void choose_carriers() {
    const mir::Storage& storage = fn_.storage;
    const unsigned lanes = fn_.target.wave_size;
    const unsigned taken = storage.sgpr_slots % lanes;
    if (taken != 0 && taken + plan_.sgprs.size() <= lanes &&
        storage.first_scratch_sgpr_slot >= storage.sgpr_slots) {
      plan_.carriers = {storage.wave_vgprs[storage.first_lane_vgpr + storage.sgpr_slots / lanes]};
      plan_.first_lane = taken;
      return;
    }
    const size_t needed = divide_up(plan_.sgprs.size(), lanes);
    if (take_idle_carriers(needed)) return;

    // What is saved anyway holds nothing in the prologue and the epilogue. Temporaries only do at the ends.
    plan_.stores_lanes = true;
    for (const Reg reg : plan_.vgprs) {
      if (reg.is_vgpr() && plan_.carriers.size() < needed) plan_.carriers.push_back(reg);
    }
    for (Reg reg = mir::kFirstTemporaryVgpr; plan_.carriers.size() < needed; reg = reg + 1) {
      if (std::ranges::count(plan_.carriers, reg) != 0) continue;
      plan_.point = mir::BlockId(0);
      plan_.carriers.push_back(reg);
      save_vgpr(reg);
    }
  }

  /// VGPRs that nothing touches keep the SGPRs without a second trip to memory. They must cost no wave.
  bool take_idle_carriers(size_t needed) {
    const unsigned used = std::max(mir::count_registers(fn_).vgprs, model::kFirstSavedVgpr + 1);
    const unsigned end = std::min<unsigned>(align_up(used, model::kSavedRun), fn_.budget.vgprs);
    std::vector<Reg> idle;
    for (Reg reg = mir::kFirstTemporaryVgpr; reg < isa::vgpr(0) + end && idle.size() < needed;
         reg = reg + 1) {
      if (!touched_[reg.code] && !clobbered_.has(reg)) idle.push_back(reg);
    }
    if (idle.size() < needed) return false;
    for (const Reg reg : idle) save_vgpr(reg);
    plan_.carriers = std::move(idle);
    return true;
  }

  const mir::Function& fn_;
  mir::RegisterSet caller_saved_;
  mir::RegisterSet clobbered_;  // By its calls.
  mir::RegisterBits touched_;
  size_t instructions_ = 0;
  SavePlan plan_;
};

}  // namespace

SavePlan plan_saves(const mir::Function& fn, const mir::Dominators& dominators) {
  return SavePlanner(fn).run(dominators);
}

}  // namespace lanewise::codegen
