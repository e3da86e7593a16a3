#include "codegen/allocate/accumulators.h"

#include <algorithm>
#include <utility>

#include "mir/blocks.h"
#include "mir/builder.h"
#include "mir/machine.h"
#include "target/model/registers.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// Inline assembly has chosen its banks itself.
bool accumulates(const Inst& inst) { return inst.info().unit == isa::Unit::matrix && !inst.verbatim; }

const Operand* sum_of(const Inst& inst) {
  if (!accumulates(inst)) return nullptr;
  const Operand* tied = mir::tied_use(inst);
  return tied != nullptr ? tied : &inst.use(2);
}

/// A union-find of the phis and matrix results that flow into one another.
class Webs {
 public:
  explicit Webs(size_t values) : parents_(values) {}

  void add(Value value) { parents_[value] = value; }
  bool has(Value value) const { return static_cast<bool>(parents_[value]); }
  void join(Value left, Value right) { parents_[root(left)] = root(right); }

  Value root(Value value) {
    while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
    return value;
  }

 private:
  IdVector<Value, Value> parents_;
};

class Mover {
 public:
  explicit Mover(mir::Function& fn) : fn_(fn), builder_(fn), reads_(fn.values.size()) {}

  /// Returns whether any moved. None does if the widest would not fit the budget.
  bool run() {
    std::vector<Value> results;
    for (const mir::Block& block : fn_.blocks) {
      for (const Inst* inst : block.insts) {
        if (!accumulates(*inst)) continue;
        if (inst->def().dwords > fn_.budget.agprs && is_unified()) return false;
        results.insert(results.end(), inst->def().values().begin(), inst->def().values().end());
      }
    }
    if (results.empty()) return false;
    change_banks(results);
    for (const BlockId block : fn_.blocks.ids()) repair_uses(block);
    for (const BlockId block : fn_.blocks.ids()) repair_phis(block);
    return true;
  }

 private:
  /// A copy in a VGPR, which uses that come soon after may share.
  struct Read {
    Value copy;
    BlockId block;
    uint32_t position = 0;
  };

  bool is_unified() const { return fn_.target.has(Feature::unified_register_file); }
  bool in_agpr(Value value) const { return fn_.bank(value) == Bank::agpr; }

  void change_banks(std::span<const Value> results) {
    Webs webs(fn_.values.size());
    std::vector<const Inst*> phis;
    for (const Value result : results) webs.add(result);
    for (const mir::Block& block : fn_.blocks) {
      for (const Inst* phi : block.phis) {
        if (fn_.bank(phi->def().value()) != Bank::vgpr) continue;
        webs.add(phi->def().value());
        phis.push_back(phi);
      }
    }
    for (const Inst* phi : phis) {
      for (const Operand& use : phi->uses()) {
        if (use.is_values() && webs.has(use.value())) webs.join(use.value(), phi->def().value());
      }
    }
    for (const Value result : results)
      fn_.values[result].bank = fn_.values[webs.root(result)].bank = Bank::agpr;
    for (const Inst* phi : phis)
      fn_.values[phi->def().value()].bank = fn_.bank(webs.root(phi->def().value()));
  }

  /// A memory instruction has one bit for the bank of all its data, so only a store's single operand is free.
  bool takes_agprs(const Inst& inst, const Operand& use) const {
    const isa::InstInfo& row = inst.info();
    const size_t index = &use - &inst.use(0);
    if (inst.is_pseudo() || index >= row.use_count || !row.uses[index].accepts.has(isa::Accept::agpr))
      return false;
    if (!mir::is_vector_memory(row.unit)) return true;
    return is_unified() && row.def_count == 0 && row.immediate != isa::Immediate::offset_pair;
  }

  Value in_vgpr(Value value) {
    // In instructions. Sharing saves a copy, but keeps a VGPR live meanwhile. Tuned.
    constexpr uint32_t kSoon = 32;
    if (!in_agpr(value)) return value;
    Read& read = reads_[value];
    const uint32_t position = fn_[builder_.block()].insts.size();
    if (read.block != builder_.block() || read.position + kSoon < position)
      read = {builder_.copy(Bank::vgpr, Operand(value)).value(), builder_.block()};
    read.position = position;
    return read.copy;
  }

  void repair_uses(BlockId block) {
    const auto is_moved = [&](Value value) { return in_agpr(value); };
    builder_.move_to(block);
    for (Inst* inst : std::exchange(fn_[block].insts, {})) {
      for (Operand& use : inst->uses()) {
        if (!use.is_values()) continue;
        if (&use == sum_of(*inst)) {
          use.set_values(builder_.in_bank(Bank::agpr, use));
        } else if (std::ranges::any_of(use.values(), is_moved) &&
                   !(std::ranges::all_of(use.values(), is_moved) && takes_agprs(*inst, use))) {
          use.set_values(fn_.tuple(use.values()));
          for (Value& value : use.values()) value = in_vgpr(value);
        }
      }
      builder_.append(inst);
    }
  }

  /// A phi's operands are in its own bank, or are constants that a move into it takes.
  void repair_phis(BlockId block) {
    const std::vector<Inst*>& phis = fn_[block].phis;
    const auto is_moved = [&](const Inst* phi) { return in_agpr(phi->def().value()); };
    if (std::ranges::none_of(phis, is_moved)) return;
    for (unsigned edge = 0; edge < fn_[block].lane_predecessors.size(); ++edge) {
      builder_.move_to(fn_[block].lane_predecessors[edge]);
      std::vector<Inst*>& insts = fn_[builder_.block()].insts;
      const auto place = static_cast<ptrdiff_t>(mir::end_of_lanes(fn_[builder_.block()]));
      const ptrdiff_t end = std::ssize(insts);
      for (const Inst* phi : phis) {
        if (!is_moved(phi)) continue;
        Operand& use = phi->use(edge);
        if (!use.is_off() && !mir::is_inline(use, fn_.target)) use = builder_.in_bank(Bank::agpr, use);
      }
      std::rotate(insts.begin() + place, insts.begin() + end, insts.end());
    }
  }

  mir::Function& fn_;
  mir::Builder builder_;
  IdVector<Value, Read> reads_;
};

/// Splits a unified file anew if inline assembly needs more AGPRs than it has. They get twice their pressure,
/// which leaves room to place tuples, but at most half of the file unless the assembly names higher ones.
void grant_agprs(mir::RegisterCount& budget, uint32_t pressure, uint32_t fixed_end) {
  const uint32_t needed = std::max(pressure, fixed_end);
  if (needed <= budget.agprs) return;
  const uint32_t total = budget.vgprs + budget.agprs;
  budget.agprs = std::max(fixed_end, std::min(2 * needed, total / 2));
  budget.vgprs =
      std::min(budget.vgprs, (total - std::min(total, budget.agprs)) / model::kAgprAlign * model::kAgprAlign);
}

}  // namespace

mir::Preserved place_accumulators(mir::Function& fn, mir::Analyses& analyses) {
  if (!fn.target.has(Feature::accumulator_registers)) return mir::kPreservesAll;
  if (!fn.target.has(Feature::unified_register_file)) return mir::all_but_demand_if(Mover(fn).run());
  const mir::Pressure peak = analyses.demand().peak();
  const bool overflows =
      fn.budget.agprs != 0 && !fn.frame.returns && peak.vgprs + fn.storage.first_lane_vgpr > fn.budget.vgprs;
  grant_agprs(fn.budget, peak.agprs, analyses.fixed_registers().ends.agprs);
  return mir::all_but_demand_if(overflows && Mover(fn).run());
}

}  // namespace lanewise::codegen
