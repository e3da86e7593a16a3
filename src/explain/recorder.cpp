#include "explain/recorder.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "explain/hints.h"
#include "ir/analysis/analyses.h"
#include "mir/analysis/liveness.h"

namespace lanewise::explain {
namespace {

using mir::Bank;
using mir::Pseudo;

/// The line to report for each location. Code inlined from another file is reported at its call.
std::vector<SourceLine> own_places(const SourceMap& sources) {
  std::vector<SourceLine> places;
  places.reserve(sources.places.size());
  for (const SourcePlace& place : sources.places) {
    const bool is_foreign =
        place.inlined_at && (place.line == 0 || places[place.inlined_at.index].file != place.file);
    places.push_back(is_foreign ? places[place.inlined_at.index] : SourceLine{place.file, place.line});
  }
  return places;
}

std::string name_of(const mir::Inst& inst, Target target) {
  if (!inst.is_pseudo()) return isa::mnemonic(inst.op, target);
  return inst.pseudo == Pseudo::start  ? "input"
         : inst.pseudo == Pseudo::phi  ? "phi"
         : inst.pseudo == Pseudo::call ? "call"
                                       : "copy";
}

/// The live values of the vector banks, or of the scalar one, in a backward walk. It is a sparse set.
class LiveSet {
 public:
  LiveSet(const mir::Function& fn, bool is_vector)
      : fn_(fn), is_vector_(is_vector), position_(fn.values.size()) {}

  std::span<const mir::Value> values() const { return values_; }

  void reset(std::span<const mir::Value> live) {
    values_.clear();
    for (const mir::Value value : live) add(value);
  }

  /// Calls `visit` with the results live, and again with the operands.
  template <typename Visit>
  void step_back(const mir::Inst& inst, Visit visit) {
    for (const mir::Operand& def : inst.defs())
      for (const mir::Value value : def.values()) add(value);
    visit();
    for (const mir::Operand& def : inst.defs())
      for (const mir::Value value : def.values()) remove(value);
    for (const mir::Operand& use : inst.uses())
      for (const mir::Value value : use.values()) add(value);
    visit();
  }

 private:
  bool has(mir::Value value) const {
    return position_[value] < values_.size() && values_[position_[value]] == value;
  }

  void add(mir::Value value) {
    const Bank bank = fn_.bank(value);
    if (bank == Bank::scc || (bank != Bank::sgpr) != is_vector_ || has(value)) return;
    position_[value] = values_.size();
    values_.push_back(value);
  }

  void remove(mir::Value value) {
    if (!has(value)) return;
    position_[values_.back()] = position_[value];
    values_[position_[value]] = values_.back();
    values_.pop_back();
  }

  const mir::Function& fn_;
  bool is_vector_;
  IdVector<mir::Value, uint32_t> position_;
  std::vector<mir::Value> values_;
};

void count_spill(const mir::Function& fn, const mir::Inst& inst, Spills& spills) {
  const bool stores = inst.pseudo == Pseudo::spill;
  const mir::Operand& moved = stores ? inst.use(0) : inst.def();
  const uint32_t first_in_scratch = mir::bank_of(moved.reg) == Bank::sgpr
                                        ? fn.storage.first_scratch_sgpr_slot
                                        : fn.storage.first_scratch_vgpr_slot;
  for (uint32_t piece = 0; piece < moved.dwords; ++piece) {
    if (inst.modifiers.offset + piece >= first_in_scratch) {
      ++(stores ? spills.scratch_stores : spills.scratch_reloads);
    } else {
      ++(stores ? spills.on_chip_stores : spills.on_chip_reloads);
    }
  }
}

}  // namespace

Recorder::Point Recorder::point(Location location) const {
  if (!location) return {};
  return location.index < places_.size() ? Point{places_[location.index]}
                                         : points_[location.index - places_.size()];
}

SourceLine Recorder::place_of(Location location) const { return point(location).place; }

void Recorder::start(const ir::Function& fn, const SourceMap& sources) {
  if (functions.empty()) places_ = own_places(sources);
  functions.push_back({.name = fn.name, .is_kernel = fn.kernel.has_value()});
  find_divergence_and_hints(fn);
}

void Recorder::find_divergence_and_hints(const ir::Function& fn) {
  ir::Analyses analyses(fn);
  const ir::LoopForest& forest = analyses.loops();
  const ir::BlockOrder& order = analyses.block_order();
  const ir::Uniformity& uniformity = analyses.uniformity();
  const auto depth_of = [&](ir::BlockId block) {
    return forest.innermost[block] ? forest.loops[forest.innermost[block]].depth : 0;
  };
  std::vector<Hint>& hints = functions.back().hints;
  std::map<std::tuple<std::string, SourceLine, uint32_t>, size_t> known_hints;
  for (const ir::BlockId block : order.blocks) {
    const uint32_t depth = depth_of(block);
    for (const ir::Value value : fn[block].insts) {
      std::optional<Hint> hint = hint_of(fn, fn[value]);
      if (!hint) continue;
      hint->place = place_of(fn[value].location);
      hint->loop_depth = depth;
      const auto [known, is_new] = known_hints.try_emplace({hint->text, hint->place, depth}, hints.size());
      if (is_new) hints.push_back(std::move(*hint));
      ++hints[known->second].count;
    }
    const ir::Inst& branch = fn[fn[block].terminator()];
    if (branch.op != ir::Op::branch || !uniformity.divergent[branch.operand(0)]) continue;
    functions.back().divergent_branches.push_back(
        {.place = place_of(branch.location ? branch.location : fn[branch.operand(0)].location),
         .loop_depth = depth,
         .leaves_loop = std::ranges::any_of(fn[block].successors,
                                            [&](ir::BlockId next) { return depth_of(next) < depth; })});
  }
}

void Recorder::measure_demand(mir::Function& fn) {
  Function& report = functions.back();
  for (const mir::Block& block : fn.blocks) {
    for (mir::Inst* inst : block.insts) {
      const SourceLine place = place_of(inst->location);
      inst->location = Location(places_.size() + points_.size());
      points_.push_back({.place = place, .loop_depth = block.loop_depth});
      if (inst->waterfall != 0) report.waterfalls.push_back({place, name_of(*inst, fn.target)});
    }
  }
  const mir::Liveness liveness = mir::compute_liveness(fn);
  for (const bool is_vector : {true, false}) {
    LiveSet live(fn, is_vector);
    const auto walk = [&](auto visit) {
      for (const mir::BlockId block : fn.blocks.ids()) {
        live.reset(liveness.out[block]);
        for (const mir::Inst* inst : fn[block].insts | std::views::reverse)
          live.step_back(*inst, [&] { visit(*inst); });
      }
    };
    size_t most = 0;
    const mir::Inst* highest = nullptr;
    walk([&](const mir::Inst& inst) {
      Point& point = points_[inst.location.index - places_.size()];
      uint32_t& count = is_vector ? point.vgprs : point.sgprs;
      count = std::max<uint32_t>(count, live.values().size());
      // Of equal peaks, prefer one that has a source line.
      if (count < most || (count == most && highest && place_of(highest->location).line != 0)) return;
      most = count;
      highest = &inst;
    });
    walk([&](const mir::Inst& inst) {
      if (&inst == highest && live.values().size() == most)
        (is_vector ? report.vgpr_peak : report.sgpr_peak) = describe_peak(fn, highest, live.values());
    });
  }
}

Peak Recorder::describe_peak(const mir::Function& fn, const mir::Inst* inst,
                             std::span<const mir::Value> live) const {
  IdVector<mir::Value, const mir::Inst*> definitions(fn.values.size());
  for (const mir::Block& block : fn.blocks) {
    for (const auto* list : {&block.phis, &block.insts}) {
      for (const mir::Inst* definition : *list)
        for (const mir::Operand& def : definition->defs())
          for (const mir::Value value : def.values()) definitions[value] = definition;
    }
  }
  std::map<std::pair<SourceLine, std::string>, std::map<std::string, uint32_t>> groups;
  for (const mir::Value value : live) {
    const mir::Inst* definition = definitions[value];
    // A phi is attributed to the definition of its last operand, which in a loop is what the body computes.
    // Phis may form a cycle, so the walk has an arbitrary bound.
    constexpr unsigned kMaxPhis = 16;
    for (unsigned i = 0; i < kMaxPhis && definition && definition->pseudo == Pseudo::phi &&
                         definition->uses().back().is_values();
         ++i)
      definition = definitions[definition->uses().back().value()];
    const SourceLine place = definition ? place_of(definition->location) : SourceLine();
    const std::string name = definition ? name_of(*definition, fn.target) : "undefined";
    ++groups[{place, place.line == 0 ? name : ""}][name];
  }
  Peak peak{.registers = static_cast<uint32_t>(live.size()), .place = place_of(inst->location)};
  for (const auto& [key, counts] : groups) {
    const auto commonest =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    LiveGroup& group = peak.live.emplace_back(LiveGroup{.place = key.first, .made_by = commonest->first});
    for (const auto& [name, count] : counts) group.registers += count;
  }
  std::ranges::stable_sort(peak.live, std::greater(), &LiveGroup::registers);
  return peak;
}

void Recorder::find_spills(const mir::Function& fn) {
  std::vector<Loop>& loops = functions.back().loops;
  loops.emplace_back();
  std::vector<size_t> open{0};  // The loops around the current block, by depth.
  for (const mir::BlockId id : fn.blocks.ids()) {
    const mir::Block& block = fn[id];
    const bool is_header =
        std::ranges::any_of(block.wave_predecessors, [&](mir::BlockId from) { return from >= id; });
    open.resize(
        std::min<size_t>(open.size(), block.loop_depth + (is_header && block.loop_depth != 0 ? 0 : 1)));
    while (open.size() <= block.loop_depth) {
      loops.push_back({.depth = static_cast<uint32_t>(open.size())});
      open.push_back(loops.size() - 1);
    }
    Loop& loop = loops[open.back()];
    for (const mir::Inst* inst : block.insts) {
      if (inst->pseudo == Pseudo::spill || inst->pseudo == Pseudo::reload)
        count_spill(fn, *inst, loop.spills);
      // Front ends give a loop's last branch the line of the loop's statement.
      const SourceLine place = place_of(inst->location);
      if (loop.depth != 0 && place.line != 0 && (loop.place.line == 0 || inst->is_branch()))
        loop.place = place;
    }
  }
}

}  // namespace lanewise::explain
