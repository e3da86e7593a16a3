#include "codegen/allocate/pack_subdwords.h"

#include <algorithm>
#include <optional>

#include "codegen/allocate/reach.h"
#include "mir/blocks.h"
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

/// An instruction counts a register for its narrow operands beside its whole ones, and lowering takes
/// another. With fewer VGPRs than this, one that fitted before might no longer.
constexpr unsigned kFewestVgprs = 10;
/// A value that lives for fewer instructions is left whole, as it frees a register too briefly. Tuned.
constexpr uint32_t kShortestLife = 12;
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

/// Whether a move beside the instruction, which runs in the lanes that are on, cannot stand in for an
/// operand.
bool needs_own_operands(const mir::Function& fn, const Inst& inst) {
  if (inst.is_pseudo()) return inst.pseudo != mir::Pseudo::call && inst.pseudo != mir::Pseudo::start;
  const auto is_whole_wave = [&](const Operand& def) {
    return def.is_values() && fn.bank(def.value()) == mir::Bank::wave_vgpr;
  };
  return inst.verbatim || inst.waterfall != 0 || isa::is_dpp(inst.form) ||
         inst.info().unit == isa::Unit::matrix || inst.info().format == isa::Format::mimg ||
         inst.info().traits.has_any({Trait::cross_lane, Trait::ignores_exec, Trait::indexed}) ||
         std::ranges::any_of(inst.defs(), is_whole_wave);
}

/// The instructions from a block's `body_start` up to this index run in the block's own lanes.
size_t end_of_own_lanes(const mir::Block& block) {
  const auto writes_exec = [](const Inst* inst) {
    return inst->has(Trait::writes_exec) || std::ranges::any_of(inst->defs(), [](const Operand& def) {
             return def.is_register() && def.reg == isa::kExec;
           });
  };
  const auto end = block.insts.begin() + static_cast<ptrdiff_t>(mir::end_of_lanes(block));
  const auto begin = std::min(end, block.insts.begin() + static_cast<ptrdiff_t>(mir::body_start(block)));
  return std::find_if(begin, end, writes_exec) - block.insts.begin();
}

/// How often a block is taken to run: eight times for each loop around it, as a guess.
uint64_t weight_of(const mir::Block& block) { return uint64_t{1} << 3 * std::min(block.loop_depth, 6U); }

/// The values that phis join.
struct Web {
  Widths::Extent extent{1, 1};
  uint8_t demanded = 1;
  bool is_barred = false;
  bool lives_long = false;
  bool is_crowded = false;  ///< It is live in a block whose pressure must fall.
  uint64_t accesses = 0;    ///< Weighted, as are the moves that it needs as a byte and as a half.
  std::array<uint64_t, 2> moves{};

  /// Whole if it does not fit.
  Narrowing in(unsigned bytes) const {
    const auto size = static_cast<uint8_t>(bytes);
    if (is_barred || !lives_long) return {};
    if (demanded <= bytes) return {size};
    if (extent.zero <= bytes) return {size, Extension::zero};
    return extent.sign <= bytes ? Narrowing{size, Extension::sign} : Narrowing();
  }
  unsigned fewest_bytes() const { return std::min(in(1).bytes, in(2).bytes); }
  bool may_narrow() const { return fewest_bytes() < kRegisterBytes; }
};

enum class Effort : uint8_t { cheap_webs, all_webs };

class Packer {
 public:
  Packer(mir::Function& fn, const mir::Demand& demand)
      : fn_(fn), demand_(demand), widths_(fn), roots_(fn.values.size()), webs_(fn.values.size()) {}

  /// Returns whether it packed anything.
  bool run() {
    find_webs();
    const Occupancy occupancy(fn_, demand_.peak());
    const unsigned unpacked = demand_.peak().vgprs;
    const unsigned least = least_pressure() + kSpare;
    if (!occupancy.is_better(least, unpacked)) return false;
    mark_crowded(occupancy.most_like(least));
    count_moves();

    std::vector<std::vector<Inst*>> code;
    for (const mir::Block& block : fn_.blocks) code.push_back(block.insts);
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
          2 * added * waves <= 2 * best_added * waves + work_ * (occupancy.waves(vgprs) - waves);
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

  Value root(Value value) {
    while (roots_[value] != value) value = roots_[value] = roots_[roots_[value]];
    return value;
  }
  Web& web(Value value) { return webs_[root(value)]; }
  bool is_vgpr(Value value) const { return fn_.bank(value) == mir::Bank::vgpr; }

  void include(Web& web, const Operand& source) const {
    const Widths::Extent extent = widths_.extent(source);
    web.extent = {std::max(web.extent.zero, extent.zero), std::max(web.extent.sign, extent.sign)};
  }

  void find_webs() {
    for (const Value value : fn_.values.ids()) roots_[value] = value;
    for (const mir::Block& block : fn_.blocks) {
      for (const Inst* phi : block.phis)
        mir::for_each_value(phi->uses(),
                            [&](Value value) { roots_[root(value)] = root(phi->def().value()); });
    }
    for (const Value value : fn_.values.ids()) {
      Web& own = web(value);
      own.demanded = std::max<unsigned>(own.demanded, widths_.demanded(value));
      own.is_barred |= !is_vgpr(value);
    }
    IdVector<Value, uint32_t> defined(fn_.values.size());
    for (const BlockId id : fn_.blocks.ids()) {
      const mir::Block& block = fn_[id];
      for (const Value value : demand_.live.out[id]) web(value).lives_long = true;
      for (const Inst* phi : block.phis) {
        for (const Operand& use : phi->uses()) {
          if (use.is_constant()) include(web(phi->def().value()), use);
        }
        web(phi->def().value()).lives_long = true;
      }
      const size_t begin = mir::body_start(block);
      const size_t end = end_of_own_lanes(block);
      for (uint32_t index = 0; index < block.insts.size(); ++index) {
        const Inst& inst = *block.insts[index];
        mir::for_each_value(inst.uses(), [&](Value value) {
          if (index >= defined[value] + kShortestLife) web(value).lives_long = true;
        });
        mir::for_each_value(inst.defs(), [&](Value value) {
          defined[value] = index;
          if (is_vgpr(value)) include(web(value), Operand(value));
        });
        if (index < begin || index >= end || needs_own_operands(fn_, inst))
          mir::for_each_value(inst.all_operands(), [&](Value value) { web(value).is_barred = true; });
      }
    }
  }

  template <typename Visit>
  void for_each_value_in(BlockId block, Visit visit) {
    std::ranges::for_each(demand_.live.in[block], visit);
    for (const Inst* phi : fn_[block].phis) visit(phi->def().value());
    for (const Inst* inst : fn_[block].insts) mir::for_each_value(inst->defs(), visit);
  }

  /// No packing gets below this: it takes all of a block's narrow values to be live at its peak.
  unsigned least_pressure() {
    unsigned least = 0;
    for (const BlockId block : fn_.blocks.ids()) {
      const unsigned peak = demand_.peaks[block].vgprs;
      if (peak <= least) continue;
      unsigned saved = 0;
      for_each_value_in(block, [&](Value value) { saved += kRegisterBytes - web(value).fewest_bytes(); });
      least = std::max(least, peak - std::min(saved, peak * (kRegisterBytes - 1)) / kRegisterBytes);
    }
    return least;
  }

  void mark_crowded(unsigned most_vgprs) {
    for (const BlockId block : fn_.blocks.ids()) {
      if (demand_.peaks[block].vgprs + kSpare > most_vgprs)
        for_each_value_in(block, [&](Value value) { web(value).is_crowded = true; });
    }
  }

  template <typename Test>
  static bool names_any(const Inst& inst, Test test) {
    return std::ranges::any_of(inst.all_operands(), [&](const Operand& operand) {
      return std::ranges::any_of(operand.values(), test);
    });
  }

  Inst* copy_of(const Inst& inst) {
    Inst* copy = fn_.create(inst.op, {}, {});
    *copy = inst;
    fn_.set_operands(*copy, inst.defs(), inst.uses());
    return copy;
  }

  bool reaches(const Inst& inst, unsigned operand, Narrowing narrowing) const {
    if (operand < inst.def_count) return reaches_def(fn_, inst, narrowing.bytes);
    const unsigned index = operand - inst.def_count;
    return reaches_use(fn_, inst, index, narrowing, widths_.demanded(inst, index));
  }

  void count_moves() {
    const auto is_candidate = [&](Value value) { return web(value).is_crowded && web(value).may_narrow(); };
    for (const mir::Block& block : fn_.blocks) {
      const uint64_t weight = weight_of(block);
      work_ += weight * block.insts.size();
      for (const Inst* written : block.insts) {
        if (!names_any(*written, is_candidate)) continue;
        const Inst* equivalent = equivalent_with_parts(fn_, widths_, *written);
        const Inst& inst = equivalent != nullptr ? *equivalent : *written;
        for (unsigned operand = 0; operand < inst.def_count + inst.use_count; ++operand) {
          for (const Value value : inst.operands[operand].values()) {
            if (!is_candidate(value)) continue;
            Web& own = web(value);
            own.accesses += weight;
            for (const unsigned bytes : {1, 2}) {
              if (own.in(bytes).bytes == bytes && !reaches(inst, operand, own.in(bytes)))
                own.moves[bytes - 1] += weight;
            }
          }
        }
      }
    }
  }

  /// Returns whether the choice is a new one.
  bool choose(Effort effort) {
    constexpr uint64_t kAccessesForEachMove = 4;  // What makes a web cheap. Tuned.
    IdVector<Value, uint8_t> chosen(roots_.size());
    for (const Value value : roots_.ids()) {
      const Web& own = web(value);
      chosen[value] = kRegisterBytes;
      for (const unsigned bytes : {2, 1}) {
        if (own.is_crowded && own.in(bytes).bytes == bytes &&
            (effort == Effort::all_webs || own.moves[bytes - 1] * kAccessesForEachMove <= own.accesses))
          chosen[value] = bytes;
      }
    }
    const bool is_new = !std::ranges::equal(chosen, chosen_) &&
                        std::ranges::any_of(chosen, [](unsigned bytes) { return bytes < kRegisterBytes; });
    chosen_ = std::move(chosen);
    return is_new;
  }

  Narrowing narrowing_of(Value value) { return web(value).in(chosen_[value]); }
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
        reached[operand] =
            values.size() == 1 && is_narrow(values[0]) && reaches(inst, operand, narrowing_of(values[0]));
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
    fn_.values.resize(roots_.size());
    for (mir::ValueInfo& value : fn_.values) value.bytes = kRegisterBytes;
    fn_.has_narrow_values = false;
  }

  mir::Function& fn_;
  const mir::Demand& demand_;
  const Widths widths_;
  IdVector<Value, Value> roots_;
  IdVector<Value, Web> webs_;  // By root.
  IdVector<Value, uint8_t> chosen_;
  std::vector<Pending> pending_;
  uint64_t work_ = 0;  // All instructions, weighted.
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
