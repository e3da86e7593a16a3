#include "codegen/allocate/pack_subdwords.h"

#include <algorithm>
#include <optional>

#include "codegen/allocate/narrow_webs.h"
#include "codegen/allocate/reach.h"
#include "mir/machine.h"
#include "mir/subdword.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Trait;
using mir::BlockId;
using mir::Inst;
using mir::kRegisterBytes;
using mir::Operand;
using mir::Value;
using Effort = NarrowWebs::Effort;

/// An instruction counts a register for its narrow operands beside its whole ones, and lowering takes
/// another. With fewer VGPRs than this, one that fitted before might no longer.
constexpr unsigned kFewestVgprs = 10;
/// The move that narrows a loaded value waits for the load, so it is put off until this many others wait
/// behind it, or for this many instructions. Both trade whole registers against latency. Tuned.
constexpr size_t kMostLoadsUnderWay = 8;
constexpr uint32_t kLongestDelay = 64;

/// What a pressure means for the function.
class Occupancy {
 public:
  Occupancy(const mir::Function& fn, const mir::Pressure& peak) : fn_(fn), agprs_(peak.agprs) {}

  unsigned waves(unsigned vgprs) const {
    const unsigned used = vector_file_use(fn_.target, std::min(vgprs + reserved(), fn_.budget.vgprs), agprs_);
    return std::min(fn_.most_waves, waves_per_simd(fn_.target, used, fn_.lds_bytes, fn_.max_group_size));
  }
  unsigned excess(unsigned vgprs) const {
    return std::max(vgprs + reserved(), fn_.budget.vgprs) - fn_.budget.vgprs;
  }
  bool is_better(unsigned vgprs, unsigned than) const {
    return excess(vgprs) < excess(than) || waves(vgprs) > waves(than);
  }
  /// The most VGPRs that are as good as `vgprs` and need no spill.
  unsigned most_like(unsigned vgprs) const {
    unsigned most = fn_.budget.vgprs - std::min(fn_.budget.vgprs, reserved());
    while (most > vgprs && waves(most) < waves(vgprs)) --most;
    return most;
  }

 private:
  unsigned reserved() const { return fn_.storage.first_lane_vgpr; }

  const mir::Function& fn_;
  unsigned agprs_;
};

bool hints_at_narrow_values(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (!mir::is_vector_alu(row.unit)) return mir::narrow_access(inst.op) != nullptr;
  if (inst.op == Op::v_and_b32) {
    return std::ranges::any_of(inst.uses(), [](const Operand& use) {
      return use.is_constant() && (use.bits() == UINT8_MAX || use.bits() == UINT16_MAX);
    });
  }
  return isa::is_16_bit(row.defs[0].type) || isa::is_16_bit(row.uses[0].type) ||
         row.traits.has(Trait::mixed_precision) || inst.form == isa::Form::sdwa ||
         inst.op == Op::v_perm_b32 || inst.op == Op::v_bfe_i32;
}

class Packer {
 public:
  Packer(mir::Function& fn, const mir::Demand& demand)
      : fn_(fn), demand_(demand), widths_(fn), webs_(fn, demand, widths_) {}

  /// Returns whether it packed anything.
  bool run() {
    const Occupancy occupancy(fn_, demand_.peak());
    const unsigned unpacked = demand_.peak().vgprs;
    const unsigned least = webs_.least_pressure() + kSpare;
    if (!occupancy.is_better(least, unpacked)) return false;
    webs_.find_candidates(occupancy.most_like(least) - kSpare);

    std::vector<std::vector<Inst*>> code;
    uint64_t work = 0;
    for (const mir::Block& block : fn_.blocks) {
      code.push_back(block.insts);
      work += weight_of(block) * block.insts.size();
    }
    std::optional<Effort> best;
    unsigned best_vgprs = unpacked;
    uint64_t best_added = 0;
    for (const Effort effort : {Effort::cheap_webs, Effort::all_webs}) {
      if (!choose(effort)) continue;
      const uint64_t added = rewrite();
      const unsigned vgprs = mir::measure_demand(fn_).peak().vgprs + kSpare;
      // A tenth more waves is taken to be worth a twentieth more instructions. That is a guess.
      const unsigned waves = occupancy.waves(best_vgprs);
      const bool gains_waves =
          occupancy.waves(vgprs) > waves &&
          2 * added * waves <= 2 * best_added * waves + work * (occupancy.waves(vgprs) - waves);
      if (gains_waves || occupancy.excess(vgprs) < occupancy.excess(best_vgprs)) {
        if (effort == Effort::all_webs || !occupancy.is_better(least, vgprs)) return true;
        best = effort;
        best_vgprs = vgprs;
        best_added = added;
      }
      restore(code);
    }
    if (!best) return false;
    choose(*best);
    rewrite();
    return true;
  }

 private:
  static constexpr unsigned kSpare = 1;  // The VGPR that lowering moves parts through.

  /// The move that follows a def.
  struct Pending {
    Inst* move;
    size_t index;
  };

  Inst* copy_of(const Inst& inst) {
    Inst* copy = fn_.create(inst.op, {}, {});
    *copy = inst;
    fn_.set_operands(*copy, inst.defs(), inst.uses());
    return copy;
  }

  /// Returns whether the choice is a new one.
  bool choose(Effort effort) {
    IdVector<Value, uint8_t> chosen = webs_.choose(effort);
    const bool is_new = !std::ranges::equal(chosen, chosen_) &&
                        std::ranges::any_of(chosen, [](unsigned bytes) { return bytes < kRegisterBytes; });
    chosen_ = std::move(chosen);
    return is_new;
  }

  Narrowing narrowing_of(Value value) { return webs_.narrowing_of(value, chosen_[value]); }
  bool is_chosen(Value value) const {
    return value.index < chosen_.size() && chosen_[value] < kRegisterBytes;
  }

  /// Gives the instruction whole values in place of the narrow ones that it cannot reach.
  void rewrite(const Inst& written, size_t place, std::vector<Inst*>& out) {
    const auto is_narrow = [&](Value value) { return is_chosen(value); };
    const auto reached_by = [&](const Inst& inst) {
      std::vector<bool> reached(inst.def_count + inst.use_count);
      for (unsigned operand = 0; operand < reached.size(); ++operand) {
        const std::span<const Value> values = inst.operands[operand].values();
        reached[operand] = values.size() == 1 && is_narrow(values[0]) &&
                           webs_.reaches(inst, operand, narrowing_of(values[0]));
      }
      return reached;
    };
    Inst* inst = equivalent_with_parts(fn_, widths_, written);
    if (inst == nullptr || std::ranges::count(reached_by(*inst), true) == 0) inst = copy_of(written);
    const std::vector<bool> reached = reached_by(*inst);
    std::vector<std::pair<Value, Value>> widened;
    fn_.location = written.location;
    const auto whole_for = [&](Value value, bool is_def) {
      const auto known = std::ranges::find(widened, value, &std::pair<Value, Value>::first);
      if (known != widened.end()) return known->second;
      const Operand whole(widened.emplace_back(value, fn_.new_value(mir::Bank::vgpr)).second);
      const Narrowing narrowing = narrowing_of(value);
      if (is_def) {
        pending_.push_back({fn_.create(Op::v_mov_b32, {Operand(value)}, {whole}), place});
      } else {
        out.push_back(fn_.create(
            narrowing.extension == Extension::sign ? Op::v_bfe_i32 : Op::v_bfe_u32, {whole},
            {Operand(value), Operand::constant(0), Operand::constant(uint64_t{8} * narrowing.bytes)}));
      }
      return whole.value();
    };
    const size_t earlier = pending_.size();
    for (unsigned index = 0; index < reached.size(); ++index) {
      Operand& operand = inst->operands[index];
      const bool is_def = index < inst->def_count;
      if (reached[index] && is_def) {
        reach_def(fn_, *inst, chosen_[operand.value()]);
      } else if (reached[index]) {
        reach_use(fn_, *inst, index - inst->def_count, narrowing_of(operand.value()));
      } else if (std::ranges::any_of(operand.values(), is_narrow)) {
        std::vector<Value> pieces(operand.values().begin(), operand.values().end());
        for (Value& piece : pieces) piece = is_narrow(piece) ? whole_for(piece, is_def) : piece;
        operand.set_values(fn_.tuple(pieces));
      }
    }
    fn_.location = {};
    out.push_back(inst);
    if (inst->has(Trait::loads)) return;
    for (size_t index = earlier; index < pending_.size(); ++index) out.push_back(pending_[index].move);
    pending_.resize(earlier);
  }

  /// Emits the moves that `inst` needs, and those that have waited long enough.
  void flush(const Inst& inst, size_t place, bool all, std::vector<Inst*>& out) {
    size_t waiting = pending_.size();
    std::erase_if(pending_, [&](const Pending& pending) {
      const Value value = pending.move->def().value();
      const bool is_due = all || waiting > kMostLoadsUnderWay || place > pending.index + kLongestDelay ||
                          names_any(inst, [&](Value named) { return named == value; });
      if (is_due) out.push_back(pending.move);
      waiting -= is_due ? 1 : 0;
      return is_due;
    });
  }

  /// Returns the weight of the moves that it has added.
  uint64_t rewrite() {
    for (const Value value : chosen_.ids()) fn_.values[value].bytes = chosen_[value];
    fn_.has_narrow_values = true;
    uint64_t added = 0;
    for (mir::Block& block : fn_.blocks) {
      const size_t end = end_of_own_lanes(block);
      std::vector<Inst*> out;
      for (size_t place = 0; place < block.insts.size(); ++place) {
        Inst* inst = block.insts[place];
        flush(*inst, place, place == end || inst->pseudo == mir::Pseudo::call, out);
        if (names_any(*inst, [&](Value value) { return is_chosen(value); })) {
          rewrite(*inst, place, out);
        } else {
          out.push_back(inst);
        }
      }
      added += weight_of(block) * (out.size() - block.insts.size());
      block.insts = std::move(out);
    }
    return added;
  }

  void restore(std::span<const std::vector<Inst*>> code) {
    for (const BlockId block : fn_.blocks.ids()) fn_[block].insts = code[block.index];
    fn_.values.resize(chosen_.size());
    for (mir::ValueInfo& value : fn_.values) value.bytes = kRegisterBytes;
    fn_.has_narrow_values = false;
  }

  mir::Function& fn_;
  const mir::Demand& demand_;
  const Widths widths_;
  NarrowWebs webs_;
  IdVector<Value, uint8_t> chosen_;
  std::vector<Pending> pending_;
};

}  // namespace

mir::Preserved pack_subdwords(mir::Function& fn, mir::Analyses& analyses) {
  const bool reaches_parts = fn.target.has(Feature::sdwa) || fn.target.has(Feature::register_halves);
  if (!reaches_parts || fn.has_narrow_values || fn.budget.vgprs < kFewestVgprs + fn.storage.first_lane_vgpr)
    return mir::kPreservesAll;
  const mir::Pressure peak = analyses.demand().peak();
  const auto has_hint = [&](const mir::Block& block) {
    return std::ranges::any_of(block.insts, [](const Inst* inst) { return hints_at_narrow_values(*inst); });
  };
  if (!Occupancy(fn, peak).is_better(1, peak.vgprs) || std::ranges::none_of(fn.blocks, has_hint) ||
      !Packer(fn, analyses.demand()).run())
    return mir::kPreservesAll;
  for (const mir::ValueInfo& value : fn.values) {
    if (value.bytes < kRegisterBytes)
      ++fn.events[value.bytes == 1 ? Event::packed_bytes : Event::packed_halves];
  }
  return mir::Analysis::dominators;
}

}  // namespace lanewise::codegen
