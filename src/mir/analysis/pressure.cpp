#include "mir/analysis/pressure.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "mir/builder.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::mir {
namespace {

bool is_in(const Function& fn, const Operand& operand, Bank bank) {
  return operand.is_values() && fn.bank(operand.value()) == bank && !fn.is_narrow(operand);
}

/// Bytes by bank, in one vector. The last element stays 0.
using Counts = int32_t __attribute__((vector_size(16)));

Counts most(Counts left, Counts right) { return left > right ? left : right; }

/// The live values at one point of a backward walk through a block.
class PressureTracker {
 public:
  explicit PressureTracker(const Function& fn) : fn_(fn), states_(fn.values.size()) {}

  Pressure measure(BlockId block, std::span<const Value> live_out) {
    entered_ = ++now_;
    Counts live{};
    for (const Value value : live_out) {
      states_[value].live_from = now_;
      live += one(value);
    }
    Counts peak = live;
    bool calls = false;
    for (const Inst* inst : walk_back(fn_, fn_[block])) {
      peak = most(peak, step_back(*inst, live));
      calls |= inst->pseudo == Pseudo::call;
    }
    for (const Inst* phi : fn_[block].phis) {
      if (states_[phi->def().value()].live_from < entered_) live += one(phi->def().value());
    }
    peak = most(peak, live);
    const auto of = [&](Bank bank) {
      return static_cast<uint32_t>(divide_up(peak[static_cast<int>(bank)], kRegisterBytes));
    };
    return {of(Bank::sgpr), of(Bank::vgpr), calls, of(Bank::agpr)};
  }

 private:
  /// Times count the steps of all walks, so nothing is cleared between blocks.
  struct State {
    uint32_t live_from = 0;
    uint32_t read_at = 0;
  };

  Counts one(Value value) const {
    static constexpr Counts kSizes[kRegisterBytes + 1][8] = {
        {}, {{}, {0, 1}}, {{}, {0, 2}}, {}, {{4}, {0, 4}, {0, 0, 4}}};
    const ValueInfo& info = fn_.values[value];
    return kSizes[info.bytes][static_cast<size_t>(info.bank)];
  }

  bool names_narrow_value(const Inst& inst) const {
    return std::ranges::any_of(inst.all_operands(),
                               [&](const Operand& operand) { return fn_.is_narrow(operand); });
  }

  static bool has_own_place(const Operand& operand) {
    return operand.fixed || operand.tied || operand.early_clobber;
  }

  /// Returns the bytes that the instruction needs. Most need no copy and leave no alignment gap, and skip
  /// `extra_of`.
  Counts step_back(const Inst& inst, Counts& live) {
    const uint32_t now = ++now_;
    const uint32_t entered = entered_;
    bool is_intricate =
        inst.has(isa::Trait::last_use_is_def) || (fn_.has_narrow_values && names_narrow_value(inst));
    Counts defined{};
    for (const Operand& def : inst.defs()) {
      if (!def.is_values()) continue;
      is_intricate |= has_own_place(def) || (def.dwords > 1 && def.dwords % 2 != 0);
      const Counts unit = one(def.value());
      for (const Value value : def.values()) {
        defined += unit;
        if (std::exchange(states_[value].live_from, 0) >= entered) live -= unit;
      }
    }
    const Counts after = live + defined;
    bool repeats = false;
    const auto read = [&](Value value) {
      State& state = states_[value];
      repeats |= std::exchange(state.read_at, now) == now;
      const bool dies = state.live_from < entered;
      state.live_from = dies ? now : state.live_from;
      return int32_t{dies};
    };
    bool has_tuples = false;
    Counts held{};  // What dies in a tuple that partly lives on, and is no use to a def.
    for (const Operand& use : inst.uses()) {
      if (!use.is_values()) continue;
      is_intricate |= has_own_place(use);
      if (use.dwords == 1) {
        live += one(use.value()) & -read(use.value());
        continue;
      }
      has_tuples = true;
      is_intricate |= use.dwords % 2 != 0;
      int32_t dying = 0;
      for (const Value value : use.values()) dying += read(value);
      const Counts ended = one(use.value()) * dying;
      live += ended;
      if (dying != use.dwords) held += ended;
    }
    if (is_intricate || (repeats && has_tuples)) return most(after, live + extra_of(inst));
    return most(after + held, live);
  }

  Counts extra_of(const Inst& inst) const {
    const Dies dies = [this](Value value) { return states_[value].live_from == now_; };
    Counts named{};
    for (const Operand& operand : inst.all_operands()) {
      if (operand.is_values()) named |= one(operand.value());
    }
    Counts extra{};
    for (const Bank bank : {Bank::sgpr, Bank::vgpr, Bank::agpr}) {
      const int index = static_cast<int>(bank);
      if (named[index] != 0) extra[index] = static_cast<int32_t>(extra_bytes(fn_, inst, bank, dies));
    }
    return extra;
  }

  const Function& fn_;
  IdVector<Value, State> states_;
  uint32_t now_ = 0;
  uint32_t entered_ = 0;
};

/// Calls `constraint` for each use of `Constraints::uses`, then `single` for each of its dying singles.
template <typename OnConstraint, typename OnSingle>
void visit_constraints(const Function& fn, const Inst& inst, Bank bank, const Dies& dies,
                       OnConstraint constraint, OnSingle single) {
  const Operand* tied = tied_use(inst);
  const std::span<const Operand> uses = inst.uses();
  const auto is_free = [&](const Operand& use) { return &use != tied && !use.fixed; };
  const auto is_constrained = [&](const Operand& use) { return !is_free(use) || use.dwords > 1; };
  const auto holds = [](std::span<const Value> values, Value value) {
    return std::ranges::find(values, value) != values.end();
  };
  // A value's own register is in the first constrained use that has it; the tied use comes last.
  // A fixed or tied use holds only a copy of a value that lives on, since a def may need its registers.
  const auto comes_before = [&](const Operand& other, const Operand& use) {
    return &other != tied && is_constrained(other) && (&other < &use || &use == tied || !is_constrained(use));
  };
  const auto is_held_before = [&](Value value, const Operand& use) {
    return std::ranges::any_of(uses, [&](const Operand& other) {
      return comes_before(other, use) && holds(other.values(), value) && (is_free(other) || dies(value));
    });
  };

  for (const Operand& use : uses) {
    if (!is_in(fn, use, bank) || !is_constrained(use)) continue;
    const auto repeats = [&](const Operand& other) {
      return &other < &use && is_free(other) && same_source(other, use);
    };
    if (is_free(use) && std::ranges::any_of(uses, repeats)) continue;
    Constraint found{.use = &use, .frees = &use != tied};
    for (unsigned i = 0; i < use.dwords; ++i) {
      const Value value = use.values()[i];
      if (holds(use.values().first(i), value) || is_held_before(value, use) ||
          (!is_free(use) && !dies(value))) {
        found.copied |= 1U << i;
      } else if (!dies(value)) {
        found.frees = false;
      }
    }
    constraint(found);
  }
  for (const Operand& use : uses) {
    if (!is_in(fn, use, bank) || is_constrained(use) || !dies(use.value()) ||
        is_held_before(use.value(), use))
      continue;
    const auto has_it = [&](const Operand& other) {
      return (&other < &use || &other == tied) && holds(other.values(), use.value());
    };
    if (std::ranges::none_of(uses, has_it)) single(use.value());
  }
}

}  // namespace

Constraints constraints_of(const Function& fn, const Inst& inst, Bank bank, const Dies& dies) {
  Constraints result;
  visit_constraints(
      fn, inst, bank, dies, [&](const Constraint& constraint) { result.uses.push_back(constraint); },
      [&](Value value) { result.dying_singles.push_back(value); });
  return result;
}

unsigned extra_registers(const Function& fn, const Inst& inst, Bank bank, const Dies& dies) {
  unsigned apart = 0;
  unsigned freed = 0;
  unsigned defined = 0;
  // An aligned tuple of odd length may leave a gap that nothing can fill.
  const bool is_aligned = bank == Bank::sgpr || fn.target.has(Feature::aligned_vector_tuples);
  const auto gap_after = [&](const Operand& tuple) {
    return is_aligned && tuple.dwords > 1 ? tuple.dwords % 2 : 0;
  };
  const auto count_use = [&](const Constraint& constraint) {
    apart += std::popcount(constraint.copied) + gap_after(*constraint.use);
    if (constraint.frees) freed += constraint.use->dwords;
  };
  visit_constraints(fn, inst, bank, dies, count_use, [&](Value /*value*/) { ++freed; });
  for (const Operand& def : inst.defs().subspan(tied_use(inst) != nullptr ? 1 : 0)) {
    if (is_in(fn, def, bank)) (def.early_clobber ? apart : defined) += def.dwords + gap_after(def);
  }
  return apart + defined - std::min(defined, freed);
}

unsigned extra_bytes(const Function& fn, const Inst& inst, Bank bank, const Dies& dies) {
  const bool defines_part = bank == Bank::vgpr && inst.def_count != 0 && fn.is_narrow(inst.def());
  return kRegisterBytes * extra_registers(fn, inst, bank, dies) +
         (defines_part ? fn.values[inst.def().value()].bytes : 0);
}

Demand measure_demand(const Function& fn) {
  Demand demand{compute_liveness(fn), IdVector<BlockId, Pressure>(fn.blocks.size())};
  update_peaks(fn, demand, [](BlockId /*block*/) { return true; });
  return demand;
}

void update_peaks(const Function& fn, Demand& demand, const std::function<bool(BlockId)>& changed) {
  PressureTracker tracker(fn);
  for (const BlockId block : fn.blocks.ids()) {
    if (changed(block)) demand.peaks[block] = tracker.measure(block, demand.live.out[block]);
  }
}

}  // namespace lanewise::mir
