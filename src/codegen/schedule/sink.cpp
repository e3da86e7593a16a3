#include "codegen/schedule/sink.h"

#include <algorithm>
#include <ranges>

#include "codegen/schedule/limits.h"
#include "mir/analysis/liveness.h"
#include "mir/blocks.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// Sinking an instruction lengthens its operands' live ranges. From this many readers on, they share that
/// cost, as the others will probably follow. With fewer, each is charged all of it. Tuned.
constexpr uint32_t kFewestSharers = 3;

/// A move that only saves time must leave this many registers free below the limit, for hiding latency.
/// Tuned.
constexpr Registers kKeptFree{16, 12};
/// Such a move checks each block that it passes, so this keeps the pass linear.
constexpr uint32_t kMostBlocksPassed = 128;

bool is_vector_load(const Inst& inst) {
  const isa::Unit unit = inst.info().unit;
  return (unit == isa::Unit::vmem || unit == isa::Unit::flat) && inst.def_count != 0;
}

class Sinker {
 public:
  Sinker(mir::Function& fn, const mir::Dominators& dominators, const IdVector<BlockId, Registers>& peaks,
         Registers limit, bool spills)
      : fn_(fn),
        dominators_(dominators),
        spills_(spills),
        values_(fn.values.size()),
        arrivals_(fn.blocks.size()) {
    Registers peak;
    over_limit_before_.push_back(0);
    for (const Registers needed : peaks) {
      over_limit_before_.push_back(over_limit_before_.back() + (needed.fits(limit) ? 0 : 1));
      peak = max(peak, needed);
      spare_.push_back(limit - kKeptFree - needed);
    }
    // What a live register costs: most in the bank that is over its limit, and VGPRs before SGPRs. Tuned.
    vector_weight_ = peak.vgprs > limit.vgprs ? 1 : 0.25;
    scalar_weight_ = peak.sgprs <= limit.sgprs ? 0.0625 : peak.vgprs > limit.vgprs ? 0.25 : 1;
  }

  bool run() {
    count_uses();
    if (over_limit_before_.back() != 0) weigh_values();
    find_skips();
    for (size_t index = fn_.blocks.size(); index-- > 0;) sink_from(BlockId(index));
    bool moved = false;
    for (const BlockId block : fn_.blocks.ids()) {
      if (arrivals_[block].empty()) continue;
      std::vector<Inst*>& insts = fn_[block].insts;
      insts.insert(insts.begin() + mir::body_start(fn_[block]), arrivals_[block].rbegin(),
                   arrivals_[block].rend());
      moved = true;
    }
    return moved;
  }

 private:
  struct State {
    BlockId home;
    BlockId needed_in;  // What dominates the uses seen so far.
    BlockId last_live{0};
    uint32_t uses = 0;
    float weight =
        0;  // What stays live in its place if its def sinks too, with whatever only that def reads.
    bool is_pinned = false;
    bool is_late = false;        // It comes from a vector load in its own block.
    bool is_read_whole = false;  // By something other than a lane that takes its own bit of a mask.
  };

  float own_weight(Value value) const {
    return fn_.bank(value) == Bank::sgpr ? scalar_weight_ : vector_weight_;
  }

  void note_use(Value value, BlockId block) {
    State& state = values_[value];
    if (state.needed_in == block) return;
    state.needed_in = dominators_.common_dominator(state.needed_in, block);
    state.last_live = std::max(state.last_live, dominators_.end_of_life(state.home, block));
  }

  void find_skips() {
    std::vector<std::pair<BlockId, BlockId>> edges;
    for (const BlockId block : fn_.blocks.ids()) {
      while (!edges.empty() && edges.back().second <= block) edges.pop_back();
      last_skip_.push_back(edges.empty() ? BlockId() : edges.back().first);
      for (const BlockId target : fn_[block].wave_successors) edges.emplace_back(block, target);
    }
  }

  void count_uses() {
    BlockId last_load(0);
    mir::ModeTracker mode(fn_);
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Inst* phi : fn_[block].phis) values_[phi->def().value()].home = block;
      for (const Inst* inst : mir::walk(fn_, fn_[block])) {
        mode.step(*inst);
        bool is_late = is_vector_load(*inst);
        if (is_late) last_load = block;
        const isa::InstInfo& row = inst->info();
        const bool pins = sees_other_lanes(*inst) && row.unit != isa::Unit::matrix;
        for (unsigned i = 0; i < inst->use_count; ++i) {
          const bool takes_own_bit = mir::is_vector_alu(row.unit) && i < row.use_count &&
                                     row.uses[i].type == isa::DataType::lane_mask;
          for (const Value value : inst->use(i).values()) {
            State& state = values_[value];
            ++state.uses;
            state.is_pinned |= pins && fn_.bank(value) != Bank::sgpr;
            state.is_read_whole |= !takes_own_bit;
            is_late |= state.is_late && state.home == block;
          }
        }
        mir::for_each_value(inst->defs(), [&](Value value) {
          values_[value].home = block;
          values_[value].is_late = is_late;
          values_[value].is_pinned |= !mode.is_usual();
        });
      }
      last_load_.push_back(last_load);
    }
    for (const mir::Block& block : fn_.blocks) {
      for (const Inst* phi : block.phis) {
        const mir::EdgeList& sources = mir::predecessors_for(block, fn_.bank(phi->def().value()));
        for (unsigned i = 0; i < phi->use_count; ++i) {
          for (const Value value : phi->use(i).values()) {
            ++values_[value].uses;
            values_[value].is_read_whole = true;
            note_use(value, sources[i]);
          }
        }
      }
    }
  }

  bool can_move(const Inst& inst) const {
    if (!can_leave_block(fn_, inst)) return false;
    const isa::Unit unit = inst.info().unit;
    if (!spills_ && (unit == isa::Unit::vmem || unit == isa::Unit::flat)) return false;
    // Under fewer lanes, a vector instruction leaves other bits in the masks that it makes.
    const bool is_vector = unit != isa::Unit::salu && unit != isa::Unit::smem;
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values()) {
        const State& state = values_[value];
        if (state.is_pinned || (is_vector && state.is_read_whole && fn_.bank(value) == Bank::sgpr))
          return false;
      }
    }
    return true;
  }

  /// What the instruction's results take, less what must stay live if it runs in `target` instead.
  std::pair<float, float> weigh(const Inst& inst, BlockId target) const {
    float made = 0;
    float read = 0;
    mir::for_each_value(inst.defs(),
                        [&](Value value) { made += values_[value].uses != 0 ? own_weight(value) : 0; });
    for (const Operand& use : inst.uses()) {
      for (const Value value : use.values()) {
        const State& state = values_[value];
        if (target && state.last_live >= target) continue;
        read += state.uses == 1               ? state.weight
                : state.uses < kFewestSharers ? own_weight(value)
                                              : own_weight(value) / state.uses;
      }
    }
    return {made, read};
  }

  void weigh_values() {
    for (const Value value : values_.ids()) values_[value].weight = own_weight(value);
    for (const mir::Block& block : fn_.blocks) {
      for (const Inst* inst : mir::walk(fn_, block)) {
        if (!can_move(*inst)) continue;
        const auto [made, read] = weigh(*inst, {});
        mir::for_each_value(inst->defs(),
                            [&](Value value) { values_[value].weight *= read < made ? read / made : 1; });
      }
    }
  }

  bool saves_time(const Inst& inst, BlockId home, BlockId target) const {
    const isa::Unit unit = inst.info().unit;
    if (unit != isa::Unit::valu && unit != isa::Unit::transcendental) return false;
    if (last_skip_[target] && last_skip_[target] >= home) return true;
    return inst.def().is_values() && values_[inst.def().value()].is_late && last_load_[target] > home;
  }

  /// Takes what the move adds to the live registers from each block on the way, if they all have it to spare.
  bool take_room(const Inst& inst, BlockId home, BlockId target) {
    if (target.index - home.index > kMostBlocksPassed) return false;
    const auto size_of = [&](Value value) {
      return fn_.bank(value) == Bank::sgpr ? Registers{1, 0} : Registers{0, 1};
    };
    Registers growth;
    mir::for_each_value(
        inst.defs(), [&](Value value) { growth -= values_[value].uses != 0 ? size_of(value) : Registers(); });
    mir::for_each_value(inst.uses(), [&](Value value) {
      growth += values_[value].last_live < target ? size_of(value) : Registers();
    });
    const std::span<Registers> passed(&spare_[home], &spare_[target] + 1);
    const auto has_room = [&](Registers spare) { return growth.fits(max(spare, {})); };
    if (!growth.fits({}) && !std::ranges::all_of(passed, has_room)) return false;
    for (Registers& spare : passed) spare -= growth;
    return true;
  }

  BlockId target_for(const Inst& inst, BlockId home) {
    if (inst.def_count == 0 || (inst.def().is_values() && values_[inst.def().value()].needed_in == home))
      return home;
    BlockId target;
    mir::for_each_value(inst.defs(), [&](Value value) {
      target = dominators_.common_dominator(target, values_[value].needed_in);
    });
    if (!target || target <= home || !can_move(inst)) return home;
    BlockId furthest = is_constant_move(inst) ? target : std::min(target, next_barrier_);
    const mir::Memories reads = effects_of(inst).reads;
    for (const mir::Memory memory : mir::kMemories) {
      if (reads.has(memory)) furthest = std::min(furthest, next_writer_[static_cast<size_t>(memory)]);
    }
    const auto suits = [&](BlockId block) {
      return block <= furthest && dominators_.loop_of(block) == dominators_.loop_of(home) &&
             !fn_[block].lane_predecessors.empty();
    };
    for (unsigned steps = 0; steps < mir::Dominators::kMostSteps && target > home && !suits(target); ++steps)
      target = dominators_.dominator(target);
    if (target <= home || !suits(target) || !dominators_.dominates(home, target)) return home;
    if (over_limit_before_[target.index + 1] != over_limit_before_[home.index]) {
      if (const auto [made, read] = weigh(inst, target); read < made) return target;
    }
    return saves_time(inst, home, target) && take_room(inst, home, target) ? target : home;
  }

  void sink_from(BlockId block) {
    std::vector<Inst*>& insts = fn_[block].insts;
    const size_t body = mir::body_start(fn_[block]);
    for (size_t index = insts.size(); index-- > 0;) {
      Inst* inst = insts[index];
      // What sets the block's exec comes before anything that arrives in it.
      const BlockId target = index < body ? dominators_.dominator(block) : target_for(*inst, block);
      mir::for_each_value(inst->uses(), [&](Value value) { note_use(value, target); });
      if (target > block) {
        arrivals_[target].push_back(inst);
        insts[index] = nullptr;
      }
      const mir::Memories writes = inst->pseudo == mir::Pseudo::lane_edge || inst->is_branch()
                                       ? mir::Memories()
                                       : effects_of(*inst).writes;
      for (const mir::Memory memory : mir::kMemories) {
        if (writes.has(memory)) next_writer_[static_cast<size_t>(memory)] = block;
      }
      if (inst->pseudo == mir::Pseudo::schedule_barrier) next_barrier_ = block;
    }
    std::erase(insts, nullptr);
  }

  mir::Function& fn_;
  const mir::Dominators& dominators_;
  bool spills_;
  float vector_weight_ = 0;
  float scalar_weight_ = 0;
  std::vector<uint32_t> over_limit_before_;  // How many earlier blocks exceed the limit.
  IdVector<BlockId, Registers> spare_;
  IdVector<BlockId, BlockId> last_skip_;  // The last block before it whose branch leads past it, if any.
  IdVector<BlockId, BlockId> last_load_;  // The last block up to it with a vector load.
  IdVector<Value, State> values_;
  IdVector<BlockId, std::vector<Inst*>> arrivals_;  // Last first.
  std::array<BlockId, mir::kMemories.size()> next_writer_;
  BlockId next_barrier_;
};

}  // namespace

mir::Preserved sink(mir::Function& fn, mir::Analyses& analyses) {
  if (fn.blocks.size() == 1 || !blocks_end_in_usual_mode(fn)) return mir::kPreservesAll;
  const PressureLimits limits(fn, analyses.demand());
  return mir::all_but_demand_if(
      Sinker(fn, analyses.dominators(), limits.peaks(), limits.at_best_occupancy(), limits.spills()).run());
}

}  // namespace lanewise::codegen
