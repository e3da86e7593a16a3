#include "codegen/select/whole_wave.h"

#include <algorithm>
#include <utility>

#include "codegen/select/selector.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Trait;
using mir::Bank;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// For each whole_wave. The bound is arbitrary: it keeps regions that share their instructions from taking
/// quadratic time.
constexpr size_t kMaxInstructions = 1024;

/// Where a value is defined.
struct Origin {
  Inst* inst = nullptr;
  mir::BlockId block;
  uint32_t position = 0;  ///< In the whole function.
  const WholeWaveCopy* copy = nullptr;
  bool fills_inactive = false;  ///< It depends on a set_inactive, with no whole_wave between.
  uint32_t region = 0;          ///< The last whole_wave whose slice reached it.
  Value again;                  ///< Its copy in that slice.

  bool sets_inactive() const { return copy != nullptr && !copy->second.is_off(); }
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
      for (Inst* inst : fn[block].insts) describe(*inst, block, ++position);
    }
    for (const mir::Block& block : fn.blocks) {
      if (std::ranges::any_of(block.phis, [&](const Inst* phi) { return reads_filled(*phi); })) refuse();
    }
  }

  void run() {
    for (const mir::BlockId block : fn_.blocks.ids()) {
      block_ = block;
      for (Inst* inst : std::exchange(fn_[block].insts, {})) {
        const Origin* origin = inst->is(Op::v_mov_b32) ? origin_of(*inst) : nullptr;
        if (origin != nullptr && origin->copy != nullptr && !origin->sets_inactive()) widen(*inst);
        fn_[block].insts.push_back(inst);
      }
    }
    // Until now the copies kept their operands, for the regions that reach through them.
    for (const auto& [copy, result] : results_) copy->use(0) = result;
  }

 private:
  [[noreturn]] static void refuse() {
    fail(
        "whole-wave code that spans a change of lanes, touches memory, has 64-bit vector operands or exceeds "
        "{} instructions is not supported",
        kMaxInstructions);
  }

  const Origin* origin_of(const Inst& inst) const {
    return inst.def_count != 0 && inst.def().is_values() ? &origins_[inst.def().value()] : nullptr;
  }

  bool reads_filled(const Inst& inst) const {
    return std::ranges::any_of(inst.uses(), [&](const Operand& use) {
      return std::ranges::any_of(use.values(), [&](Value value) { return origins_[value].fills_inactive; });
    });
  }

  void describe(Inst& inst, mir::BlockId block, uint32_t position) {
    const bool filled = reads_filled(inst);
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values()) {
        Origin& origin = origins_[value];
        origin.inst = &inst;
        origin.block = block;
        origin.position = position;
        origin.fills_inactive = origin.copy != nullptr ? origin.sets_inactive() : filled;
      }
    }
  }

  bool can_repeat(const Origin& origin) const {
    const Inst* inst = origin.inst;
    if (inst == nullptr || inst->is_pseudo() || origin_of(*inst) == nullptr) return false;
    const isa::InstInfo& row = inst->info();
    if (row.traits.has_any({Trait::loads, Trait::stores, Trait::side_effects, Trait::writes_exec}))
      return false;
    // It stands for a value that the active lanes agree on.
    if (inst->is(Op::v_readfirstlane_b32) && !origin.fills_inactive) return false;
    bool sees_lanes =
        row.traits.has(Trait::cross_lane) || inst->form != isa::Form::native || origin.copy != nullptr;
    for (const Operand& operand : inst->all_operands()) {
      if (operand.dwords > 1 && operand.is_values() && fn_.bank(operand.value()) == Bank::vgpr) return false;
      sees_lanes |= operand.is_register() && operand.reg == isa::kExec;
    }
    return lane_classes_[origin.block] == lane_classes_[block_] ||
           (!sees_lanes && mir::is_vector_alu(row.unit));
  }

  /// Gathers the instructions to repeat, in their order, and copies the VGPRs that they start from.
  void find_slice(mir::Builder& builder, const Operand& result) {
    slice_.clear();
    std::vector<Value> pending(result.values().begin(), result.values().end());
    const auto reach = [&](const Operand& use) {
      pending.insert(pending.end(), use.values().begin(), use.values().end());
    };
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      Origin& origin = origins_[value];
      if (std::exchange(origin.region, region_) == region_) continue;
      origin.again = {};
      if (slice_.size() == kMaxInstructions || !can_repeat(origin)) {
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
    if (const Operand* tied = mir::tied_use(*again); tied != nullptr && fn_.bank(tied->value()) == Bank::vgpr)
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

  void widen(Inst& copy) {
    ++region_;
    const size_t first_new = fn_.values.size();
    mir::Builder builder(fn_);
    builder.move_to(block_);
    find_slice(builder, copy.use(0));
    const Operand active = builder.op(builder.for_masks(Op::s_or_saveexec_b32, Op::s_or_saveexec_b64),
                                      {Operand::constant(UINT64_MAX, fn_.target.lane_mask_dwords())});
    for (const auto& [origin, active_value] : slice_) {
      if (origin->sets_inactive()) {
        origin->again =
            builder.op(Op::v_cndmask_b32, {renamed(origin->copy->second), active_value, active}).value();
      } else {
        repeat(builder, *origin->inst);
      }
    }
    builder.emit(builder.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()}, {active});
    results_.emplace_back(&copy, renamed(copy.use(0)));
    for (size_t index = first_new; index < fn_.values.size(); ++index) {
      Bank& bank = fn_.values[Value(index)].bank;
      if (bank == Bank::vgpr) bank = Bank::wave_vgpr;
    }
  }

  struct Step {
    Origin* origin;
    Operand active_value;  ///< Of a set_inactive.
  };

  mir::Function& fn_;
  IdVector<Value, Origin> origins_;
  IdVector<mir::BlockId, uint64_t> lane_classes_;
  mir::BlockId block_;
  uint32_t region_ = 0;
  std::vector<Step> slice_;
  std::vector<std::pair<Inst*, Operand>> results_;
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
