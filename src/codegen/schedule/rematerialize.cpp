#include "codegen/schedule/rematerialize.h"

#include <algorithm>

#include "codegen/schedule/limits.h"
#include "mir/analysis/dead_code.h"
#include "mir/analysis/liveness.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// Each candidate is compared with every block that is over the limit, so this keeps the pass linear.
constexpr size_t kMostCrowdedBlocks = 64;
/// Uses in one block share a copy if they are at most this many instructions apart. Tuned.
constexpr uint32_t kNear = 48;
/// An operand that would have to stay live for a copy is worth its register only with this many readers.
/// Tuned.
constexpr uint32_t kFewestSharers = 4;
/// The most instructions that one copy may take, counting operands that are rematerialised in turn. Tuned.
constexpr uint8_t kLongestChain = 3;
/// For occupancy alone, a value is worth only a few more instructions.
constexpr uint32_t kMostCopiesForOccupancy = 2;

class Rematerializer {
 public:
  Rematerializer(mir::Function& fn, const mir::Dominators& dominators)
      : fn_(fn), dominators_(dominators), values_(fn.values.size()) {}

  bool run(const IdVector<BlockId, Registers>& peaks, int32_t limit, bool partly) {
    for (const BlockId block : peaks.ids()) {
      if (peaks[block].vgprs > limit) crowded_.push_back({block, peaks[block].vgprs - limit});
    }
    if (crowded_.size() > kMostCrowdedBlocks) {
      if (!partly) return false;
      std::ranges::stable_sort(crowded_, std::greater(), &Crowded::excess);
      crowded_.resize(kMostCrowdedBlocks);
    }
    survey();
    std::ranges::stable_sort(candidates_, {}, [&](Value value) { return values_[value].copies; });
    bool any = false;
    for (const Value value : candidates_) {
      if (partly || values_[value].copies <= kMostCopiesForOccupancy) any |= choose(value);
    }
    const auto is_relieved = [](const Crowded& crowded) { return crowded.excess <= 0; };
    if (!any || (!partly && !std::ranges::all_of(crowded_, is_relieved))) return false;
    rewrite();
    remove_dead_code(fn_);
    return true;
  }

 private:
  struct State {
    const Inst* def = nullptr;
    BlockId home;
    BlockId last_live{0};
    uint32_t uses = 0;
    uint32_t copies = 0;  // How many rematerialising it would take.
    uint32_t barriers_before = 0;
    bool is_pinned = false;
    bool is_chosen = false;
    uint8_t chain = 0;  // The instructions that make a copy.
    Value name;         // The latest copy, and where that was last read.
    BlockId seen_in;
    uint32_t seen_at = 0;
  };
  struct Crowded {
    BlockId block;
    int32_t excess;
  };

  /// Notes a def or a use, and returns whether the one before was too far away to share its register.
  static bool is_far(State& state, BlockId block, uint32_t position) {
    const bool far = state.seen_in != block || position - state.seen_at > kNear;
    state.seen_in = block;
    state.seen_at = position;
    return far;
  }

  bool is_cheap(const Inst& inst) const {
    return inst.info().unit == isa::Unit::valu && inst.def_count == 1 && inst.def().dwords == 1 &&
           inst.def().is_values() && fn_.bank(inst.def().value()) == Bank::vgpr &&
           mir::tied_use(inst) == nullptr && can_leave_block(fn_, inst) && !inst.has(isa::Trait::reads_mode);
  }

  void survey() {
    uint32_t barriers = 0;
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Inst* phi : fn_[block].phis) {
        values_[phi->def().value()].home = block;
        for (const Operand& use : phi->uses()) {
          for (const Value value : use.values()) values_[value].is_pinned = true;
        }
      }
      uint32_t position = 0;
      for (const Inst* inst : mir::walk(fn_, fn_[block])) {
        ++position;
        barriers += inst->pseudo == mir::Pseudo::schedule_barrier ? 1 : 0;
        const bool pins = sees_other_lanes(*inst) && inst->info().unit != isa::Unit::matrix;
        for (const Operand& use : inst->uses()) {
          for (const Value value : use.values()) {
            State& state = values_[value];
            ++state.uses;
            state.is_pinned |= pins || !dominators_.dominates(state.home, block);
            state.is_pinned |=
                state.def != nullptr && state.barriers_before != barriers && !is_constant_move(*state.def);
            state.copies += is_far(state, block, position) ? 1 : 0;
            state.last_live = std::max(state.last_live, dominators_.end_of_life(state.home, block));
          }
        }
        for (const Operand& def : inst->defs()) {
          for (const Value value : def.values()) {
            values_[value].def = inst;
            values_[value].barriers_before = barriers;
            values_[value].home = block;
            is_far(values_[value], block, position);
          }
        }
        if (is_cheap(*inst)) candidates_.push_back(inst->def().value());
      }
    }
    std::erase_if(candidates_, [&](Value value) { return !is_worth_it(values_[value]); });
  }

  /// Candidates are judged in the order of their defs, so an operand's chain is known.
  bool is_worth_it(State& state) {
    // After a loop, a lane that left early would read a later iteration's SGPRs.
    const BlockId loop = dominators_.loop_of(state.home);
    if (state.is_pinned || state.copies == 0 || (loop && state.last_live > dominators_.last_of_loop(loop)))
      return false;
    unsigned chain = 1;
    for (const Operand& use : state.def->uses()) {
      for (const Value value : use.values()) {
        const State& operand = values_[value];
        const bool outlives = operand.last_live > state.last_live ||
                              (operand.last_live == state.last_live && operand.seen_in < operand.last_live);
        if (!outlives && operand.uses < kFewestSharers) return false;
        chain += operand.chain;
      }
    }
    if (chain <= kLongestChain) state.chain = chain;
    return state.chain != 0;
  }

  bool choose(Value value) {
    State& state = values_[value];
    const auto is_passed = [&](const Crowded& crowded) {
      return state.home <= crowded.block && crowded.block <= state.last_live;
    };
    state.is_chosen = std::ranges::any_of(
        crowded_, [&](const Crowded& crowded) { return crowded.excess > 0 && is_passed(crowded); });
    // In the blocks at its ends, the value may not have been live at the peak.
    for (Crowded& crowded : crowded_) {
      const bool passes_through = crowded.block != state.home &&
                                  (crowded.block != state.seen_in || crowded.block != state.last_live ||
                                   dominators_.loop_of(crowded.block) > state.home);
      if (state.is_chosen && is_passed(crowded) && passes_through) --crowded.excess;
    }
    return state.is_chosen;
  }

  /// The recursion is as deep as a chain is long.
  void rename_uses(Inst& inst, BlockId block, uint32_t position) {
    for (Operand& use : inst.uses()) {
      const auto is_chosen = [&](Value value) { return values_[value].is_chosen; };
      if (std::ranges::none_of(use.values(), is_chosen)) continue;
      use.set_values(fn_.tuple(use.values()));
      for (Value& value : use.values()) {
        State& state = values_[value];
        if (!state.is_chosen) continue;
        if (is_far(state, block, position)) {
          Inst* copy = copy_of(*state.def);
          state.name = fn_.values.add(fn_.values[value]);
          copy->def().set_values(Operand(state.name));
          rename_uses(*copy, block, position);
          out_.push_back(copy);
          ++fn_.events[Event::rematerializations];
        }
        value = state.name;
      }
    }
  }

  Inst* copy_of(const Inst& inst) {
    Inst* copy = fn_.create(inst.op, {}, {});
    *copy = inst;
    fn_.set_operands(*copy, inst.defs(), inst.uses());
    return copy;
  }

  void rewrite() {
    for (const BlockId block : fn_.blocks.ids()) {
      uint32_t position = 0;
      out_.clear();
      for (Inst* inst : mir::walk(fn_, fn_[block])) {
        ++position;
        if (inst->def_count != 0 && inst->def().is_values() && values_[inst->def().value()].is_chosen) {
          State& state = values_[inst->def().value()];
          state.name = inst->def().value();
          state.def = copy_of(*inst);  // With the operands as they were before any was renamed.
          is_far(state, block, position);
        }
        rename_uses(*inst, block, position);
        out_.push_back(inst);
      }
      fn_[block].insts = out_;
    }
  }

  mir::Function& fn_;
  const mir::Dominators& dominators_;
  IdVector<Value, State> values_;
  std::vector<Value> candidates_;
  std::vector<Crowded> crowded_;
  std::vector<Inst*> out_;
};

}  // namespace

mir::Preserved rematerialize(mir::Function& fn, mir::Analyses& analyses) {
  const PressureLimits limits(fn, analyses.demand());
  if (limits.peak().vgprs <= limits.at_best_occupancy().vgprs) return mir::kPreservesAll;
  const std::optional<int32_t> goal = limits.spills()
                                          ? limits.at_occupancy_of(limits.peak()).vgprs - kSlack.vgprs
                                          : limits.vgprs_for_another_wave();
  if (!goal || !Rematerializer(fn, analyses.dominators()).run(limits.peaks(), *goal, limits.spills()))
    return mir::kPreservesAll;
  return mir::Analysis::dominators;
}

}  // namespace lanewise::codegen
