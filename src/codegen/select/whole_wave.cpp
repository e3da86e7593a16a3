#include "codegen/select/whole_wave.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "codegen/select/selector.h"
#include "mir/machine.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/calling_convention.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Trait;
using mir::Bank;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// For each whole_wave, past which it starts from ordinary values. The bound is arbitrary: it keeps regions
/// that share their instructions from taking quadratic time.
constexpr size_t kMaxInstructions = 1024;

/// Where a value is defined.
struct Origin {
  Inst* inst = nullptr;
  mir::BlockId block;
  uint32_t position = 0;  ///< In the whole function.
  const WholeWaveCopy* copy = nullptr;
  bool fills_inactive = false;  ///< It depends on a set_inactive, with no whole_wave between.
  bool follows_region = false;  ///< It depends on a whole_wave.
  bool holds_mask = false;      ///< An SGPR with a bit for each lane.
  uint32_t region = 0;          ///< The last whole_wave whose slice reached it.
  Value again;                  ///< Its copy in that slice.
  /// For a whole_wave or a phi, the lane table that has all its lanes, once it needs one.
  std::optional<uint32_t> table;
  Inst* region_end = nullptr;  ///< For a whole_wave: what restores exec before it.

  bool sets_inactive() const { return copy != nullptr && !copy->second.is_off(); }
  bool ends_region() const { return copy != nullptr && copy->second.is_off(); }
};

/// Gives two blocks the same number if they run with the same lanes and equally often, that is, if they are
/// control equivalent. With the blocks laid out in order, that is so when the same lane edges jump over both.
/// The walk opens edges in block order, so the set of open ones is identified by its size and its newest
/// member.
IdVector<mir::BlockId, uint64_t> classify_by_lanes(const mir::Function& fn) {
  std::vector<mir::BlockId> ends;  // Of the edges so far: the first block that each does not pass over.
  std::vector<uint32_t> open;      // Some that have ended may lie below the latest.
  std::vector<uint32_t> ending(fn.blocks.size() + 1);
  uint64_t count = 0;
  const auto start = [&](mir::BlockId end) {
    open.push_back(ends.size());
    ends.push_back(end);
    ++ending[end.index];
    ++count;
  };
  IdVector<mir::BlockId, uint64_t> classes;
  for (const mir::BlockId block : fn.blocks.ids()) {
    for (const mir::BlockId latch : fn[block].lane_predecessors) {
      if (latch >= block) start(mir::BlockId(latch.index + 1));
    }
    count -= ending[block.index];
    while (!open.empty() && ends[open.back()] <= block) open.pop_back();
    classes.push_back(open.empty() ? 0 : count << 32 | open.back());
    for (const mir::BlockId target : fn[block].lane_successors) {
      if (target.index > block.index + 1) start(target);
    }
    // Lanes that end here pass over all the rest.
    if (fn[block].lane_successors.empty() && !fn[block].lane_predecessors.empty())
      start(mir::BlockId(fn.blocks.size()));
  }
  return classes;
}

class WholeWaveExpander {
 public:
  WholeWaveExpander(mir::Function& fn, std::span<const WholeWaveCopy> copies)
      : fn_(fn), origins_(fn.values.size()), lane_classes_(classify_by_lanes(fn)) {
    for (const WholeWaveCopy& copy : copies) origins_[copy.first->def().value()].copy = &copy;
    uint32_t position = 0;
    for (const mir::BlockId block : fn.blocks.ids()) {
      for (Inst* phi : fn[block].phis) describe(*phi, block, ++position);
      for (Inst* inst : fn[block].insts) describe(*inst, block, ++position);
    }
  }

  void run() {
    for (const mir::BlockId block : fn_.blocks.ids()) {
      block_ = block;
      const std::vector<Inst*> insts = std::exchange(fn_[block].insts, {});
      for (auto next = insts.begin(); next != insts.end();) {
        const std::span<Inst* const> copies = copies_at({next, insts.end()});
        if (!copies.empty()) widen(copies);
        const auto end = next + std::max<ptrdiff_t>(std::ssize(copies), 1);
        fn_[block].insts.insert(fn_[block].insts.end(), next, end);
        next = end;
      }
    }
    if (!fills_.empty()) fill_tables();
  }

 private:
  struct Step {
    Origin* origin;
    Operand active_value;  ///< Of a set_inactive or a phi.
  };

  [[noreturn]] static void refuse() {
    fail(
        "whole-wave code that goes through a call, an atomic, volatile or buffer access, or a matrix "
        "instruction is not supported");
  }

  /// The whole_wave copies that a list starts with, as far as they can share a region.
  std::span<Inst* const> copies_at(std::span<Inst* const> insts) const {
    size_t count = 0;
    for (; count < insts.size() && insts[count]->is(Op::v_mov_b32); ++count) {
      const Origin* origin = origin_of(*insts[count]);
      if (origin == nullptr || !origin->ends_region()) break;
      const Operand& use = insts[count]->use(0);
      if (use.is_values() && origins_[use.value()].position >= origin_of(*insts[0])->position) break;
    }
    return insts.first(count);
  }

  const Origin* origin_of(const Inst& inst) const {
    return inst.def_count != 0 && inst.def().is_values() ? &origins_[inst.def().value()] : nullptr;
  }

  bool reads(const Inst& inst, bool Origin::* property) const {
    return std::ranges::any_of(inst.uses(), [&](const Operand& use) {
      return std::ranges::any_of(use.values(), [&](Value value) { return origins_[value].*property; });
    });
  }

  void describe(Inst& inst, mir::BlockId block, uint32_t position) {
    const bool filled = reads(inst, &Origin::fills_inactive);
    const bool follows = reads(inst, &Origin::follows_region);
    const bool makes_mask = mir::is_vector_alu(inst.info().unit)
                                ? !inst.is(Op::v_readlane_b32) && !inst.is(Op::v_readfirstlane_b32)
                                : reads(inst, &Origin::holds_mask);
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values()) {
        Origin& origin = origins_[value];
        origin.inst = &inst;
        origin.block = block;
        origin.position = position;
        origin.fills_inactive = origin.copy != nullptr ? origin.sets_inactive() : filled;
        origin.follows_region = follows || origin.ends_region();
        origin.holds_mask = makes_mask && fn_.bank(value) == Bank::sgpr;
      }
    }
  }

  /// A load runs again only where its address asks for it, and only if nothing has run since.
  bool can_load_again(const Origin& origin) const {
    const Inst& load = *origin.inst;
    const std::vector<Inst*>& before = fn_[block_].insts;
    if (!origin.follows_region || origin.block != block_ || load.access.ordering != Ordering::none ||
        load.access.flags.has(AccessFlag::is_volatile))
      return false;
    const auto last = std::find_if(before.rbegin(), before.rend(), [](const Inst* inst) {
      return inst->is_pseudo() ||
             inst->info().traits.has_any({Trait::loads, Trait::stores, Trait::side_effects});
    });
    return last != before.rend() && *last == &load;
  }

  bool can_repeat(const Origin& origin) const {
    const Inst* inst = origin.inst;
    if (inst == nullptr || inst->is_pseudo() || origin_of(*inst) == nullptr) return false;
    const isa::InstInfo& row = inst->info();
    if (row.traits.has_any({Trait::stores, Trait::side_effects, Trait::writes_exec}) ||
        inst->waterfall != 0 || (row.traits.has(Trait::loads) && !can_load_again(origin)))
      return false;
    // It stands for a value that the active lanes agree on.
    if (inst->is(Op::v_readfirstlane_b32) && !origin.fills_inactive) return false;
    bool sees_lanes =
        row.traits.has(Trait::cross_lane) || inst->form != isa::Form::native || origin.copy != nullptr;
    unsigned tuple_dwords = 0;
    for (const Operand& operand : inst->all_operands()) {
      if (operand.dwords > 1 && operand.is_values() && fn_.bank(operand.value()) == Bank::vgpr)
        tuple_dwords += align_up(operand.dwords, 2);
      sees_lanes |= operand.is_register() && operand.reg == isa::kExec;
    }
    // Only so many whole-wave registers are sure to be consecutive.
    if (tuple_dwords > model::kSavedRun || row.unit == isa::Unit::matrix) return false;
    return lane_classes_[origin.block] == lane_classes_[block_] ||
           (!sees_lanes && (mir::is_vector_alu(row.unit) || origin.holds_mask));
  }

  /// Whether it is a phi to which every edge brings the result of a whole_wave.
  bool is_carried(const Origin& origin) const {
    return origin.inst != nullptr && origin.inst->pseudo == mir::Pseudo::phi &&
           std::ranges::all_of(origin.inst->uses(), [&](const Operand& use) {
             return use.is_values() && origins_[use.value()].ends_region();
           });
  }

  /// Gives a whole_wave or a phi its table, which the regions that it comes from will fill.
  void keep(Origin& origin) {
    if (origin.table) return;
    origin.table = fn_.storage.lane_tables++;
    for (const Operand& source : origin.ends_region() ? origin.inst->defs() : origin.inst->uses())
      fills_.emplace_back(source.value(), *origin.table);
  }

  /// Gathers the instructions to repeat, in their order, and copies the VGPRs that they start from.
  void find_slice(mir::Builder& builder, std::span<Inst* const> copies) {
    slice_.clear();
    std::vector<Value> pending;
    const auto reach = [&](const Operand& use) {
      pending.insert(pending.end(), use.values().begin(), use.values().end());
    };
    for (const Inst* copy : copies) reach(copy->use(0));
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      Origin& origin = origins_[value];
      if (std::exchange(origin.region, region_) == region_) continue;
      origin.again = {};
      const bool is_optional =
          !origin.fills_inactive && !origin.follows_region && fn_.bank(value) != Bank::scc;
      if (origin.ends_region() || is_carried(origin)) {
        keep(origin);
        slice_.push_back(
            {&origin, origin.ends_region() ? Operand() : builder.copy(Bank::vgpr, Operand(value))});
      } else if ((is_optional && slice_.size() >= kMaxInstructions) || !can_repeat(origin)) {
        if (origin.fills_inactive || fn_.bank(value) == Bank::scc) refuse();
        if (fn_.bank(value) == Bank::vgpr) origin.again = builder.copy(Bank::vgpr, Operand(value)).value();
      } else if (origin.sets_inactive()) {
        slice_.push_back({&origin, builder.copy(Bank::vgpr, origin.inst->use(0))});
        reach(origin.copy->second);
      } else {
        slice_.push_back({&origin, {}});
        for (const Operand& use : origin.inst->uses()) reach(use);
      }
    }
    const auto position = [](const Step& step) { return step.origin->position; };
    std::ranges::sort(slice_, {}, position);
    slice_.erase(std::ranges::unique(slice_, {}, position).begin(), slice_.end());
  }

  Operand renamed(Operand operand) {
    if (!operand.is_values()) return operand;
    operand.set_values(fn_.tuple(operand.values()));
    for (Value& value : operand.values()) {
      if (origins_[value].region == region_ && origins_[value].again) value = origins_[value].again;
    }
    return operand;
  }

  void repeat(mir::Builder& builder, const Inst& inst) {
    Inst* again = fn_.create(inst.op, inst.defs(), inst.uses());
    Operand* const operands = again->operands;
    *again = inst;
    again->operands = operands;
    for (Operand& use : again->uses()) use = renamed(use);
    // A whole-wave result takes over its tied use's register, which others may still need.
    if (const Operand* tied = mir::tied_use(*again);
        tied != nullptr && tied->dwords == 1 && fn_.bank(tied->value()) == Bank::vgpr)
      again->use(tied - &again->use(0)).set_values(builder.copy(Bank::vgpr, Operand(tied->value())));
    for (Operand& def : again->defs()) {
      for (const Value value : def.values()) {
        origins_[value].region = region_;
        origins_[value].again = fn_.new_value(fn_.bank(value));
      }
      def = renamed(def);
    }
    builder.append(again);
  }

  void run_step(mir::Builder& builder, const Step& step, const Operand& active) {
    Origin& origin = *step.origin;
    if (!origin.table && !origin.sets_inactive()) return repeat(builder, *origin.inst);
    Operand others = origin.table ? fn_.new_values(Bank::vgpr) : renamed(origin.copy->second);
    if (origin.table) access_table(builder, mir::Pseudo::table_value, *origin.table, others, {});
    // Lanes come to a phi by different edges, and its table only has what the last of those brought.
    if (!step.active_value.is_off())
      others = builder.op(Op::v_cndmask_b32, {others, step.active_value, active});
    origin.again = others.value();
  }

  void widen(std::span<Inst* const> copies) {
    ++region_;
    const size_t first_new = fn_.values.size();
    mir::Builder builder(fn_);
    builder.move_to(block_);
    find_slice(builder, copies);
    const Operand active = builder.op(builder.for_masks(Op::s_or_saveexec_b32, Op::s_or_saveexec_b64),
                                      {Operand::constant(UINT64_MAX, fn_.target.lane_mask_dwords())});
    for (const Step& step : slice_) run_step(builder, step, active);
    Inst& end = builder.emit(builder.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()}, {active});
    for (Inst* copy : copies) {
      copy->use(0) = renamed(copy->use(0));
      origins_[copy->def().value()].region_end = &end;
    }
    for (size_t index = first_new; index < fn_.values.size(); ++index) {
      Bank& bank = fn_.values[Value(index)].bank;
      if (bank == Bank::vgpr) bank = Bank::wave_vgpr;
    }
  }

  /// Each region ends by filling the tables that were found to need its results.
  void fill_tables() {
    std::unordered_map<const Inst*, std::vector<std::pair<Operand, uint32_t>>> at_end;
    for (const auto& [result, table] : fills_)
      at_end[origins_[result].region_end].emplace_back(origins_[result].inst->use(0), table);
    mir::Builder builder(fn_);
    for (const mir::BlockId block : fn_.blocks.ids()) {
      builder.move_to(block);
      for (Inst* inst : std::exchange(fn_[block].insts, {})) {
        if (const auto found = at_end.find(inst); found != at_end.end()) {
          for (const auto& [source, table] : found->second)
            access_table(builder, mir::Pseudo::fill_table, table, {}, {fn_.exec(), source});
        }
        builder.append(inst);
      }
    }
  }

  mir::Function& fn_;
  IdVector<Value, Origin> origins_;
  IdVector<mir::BlockId, uint64_t> lane_classes_;
  mir::BlockId block_;
  uint32_t region_ = 0;
  std::vector<Step> slice_;
  std::vector<std::pair<Value, uint32_t>> fills_;  // The result of a whole_wave, and a table that gets it.
};

}  // namespace

void compute_in_whole_wave(mir::Function& fn, std::span<const WholeWaveCopy> copies) {
  if (!copies.empty()) WholeWaveExpander(fn, copies).run();
}

void Selector::select_whole_wave(Value value) {
  const ir::Inst& inst = inst_of(value);
  Operand inactive;
  if (inst.op == ir::Op::set_inactive) {
    inactive = dword(inst.operand(1));
    if (!plan_.uniformity.divergent[inst.operand(1)]) inactive = in_sgpr(inactive);
  }
  define(value, b_.copy(Bank::vgpr, dword(inst.operand(0))));
  whole_wave_copies_.emplace_back(&b_.last(), inactive);
}

}  // namespace lanewise::codegen
