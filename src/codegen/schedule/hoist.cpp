#include "codegen/schedule/hoist.h"

#include <algorithm>

#include "codegen/schedule/limits.h"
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

/// The block from which the wave and all its lanes go only to this header, or none.
BlockId preheader_of(const mir::Function& fn, BlockId header) {
  const mir::Block& block = fn[header];
  if (block.wave_predecessors.size() != 2 || block.lane_predecessors.size() != 2) return {};
  const BlockId source = block.wave_predecessors[0];
  const bool is_sole = source < header && source == block.lane_predecessors[0] &&
                       fn[source].wave_successors.size() == 1 && fn[source].lane_successors.size() == 1 &&
                       mir::end_of_lanes(fn[source]) + 1 == fn[source].insts.size();
  return is_sole ? source : BlockId();
}

/// Not what makes a lane mask: the preheader may have more lanes active, which would set other bits of it.
bool is_plain_arithmetic(const mir::Function& fn, const Inst& inst) {
  const isa::Unit unit = inst.info().unit;
  const bool is_vector = unit == isa::Unit::valu || unit == isa::Unit::transcendental;
  return (is_vector || unit == isa::Unit::salu) && inst.def_count == 1 && inst.def().is_values() &&
         !inst.def().fixed && is_vector == (fn.bank(inst.def().value()) == Bank::vgpr) &&
         !mir::clobbers_scc(inst) && can_leave_block(fn, inst);
}

class Hoister {
 public:
  Hoister(mir::Function& fn, const mir::Dominators& dominators)
      : fn_(fn), dominators_(dominators), values_(fn.values.size()), rooms_(fn.blocks.size()) {}

  bool run(const IdVector<BlockId, Registers>& peaks, Registers limit) {
    find_rooms(peaks, limit);
    for (const BlockId block : fn_.blocks.ids()) survey(block);
    bool moved = false;
    for (const BlockId block : fn_.blocks.ids()) {
      const BlockId header = dominators_.loop_of(block);
      if (const BlockId preheader = header ? preheader_of(fn_, header) : BlockId())
        moved |= hoist(block, header, preheader);
    }
    return moved;
  }

 private:
  struct State {
    BlockId home{0};
    /// It is made in another float mode, or a use decides its register and would have to copy it there.
    bool stays = false;
  };

  /// An inner loop's share comes out of what the outer ones leave it.
  void find_rooms(const IdVector<BlockId, Registers>& peaks, Registers limit) {
    IdVector<BlockId, Registers> loop_peaks = peaks, promises(peaks.size());
    for (size_t index = fn_.blocks.size(); index-- > 1;) {
      const BlockId block(index);
      const BlockId header = dominators_.loop_of(block);
      const BlockId around = header == block ? dominators_.outer_loop(block) : header;
      if (around) loop_peaks[around] = max(loop_peaks[around], loop_peaks[block]);
    }
    for (const BlockId block : fn_.blocks.ids()) {
      if (dominators_.loop_of(block) != block) continue;
      const BlockId outer = dominators_.outer_loop(block);
      const Registers promised = outer ? promises[outer] : Registers();
      const Registers spare = max(limit - loop_peaks[block] - promised, {});
      rooms_[block] = {spare.sgprs / 2, spare.vgprs / 2};
      promises[block] = promised + rooms_[block];
    }
  }

  void survey(BlockId block) {
    for (const Inst* phi : fn_[block].phis) {
      values_[phi->def().value()].home = block;
      mir::for_each_value(phi->uses(), [&](Value value) { values_[value].stays = true; });
    }
    mir::ModeTracker mode(fn_);
    for (const Inst* inst : mir::walk(fn_, fn_[block])) {
      mode.step(*inst);
      if (inst->pseudo == mir::Pseudo::schedule_barrier) barriers_.push_back(block);
      mir::for_each_value(inst->defs(), [&](Value value) {
        values_[value].home = block;
        values_[value].stays |= !mode.is_usual();
      });
      const Operand* tied = mir::tied_use(*inst);
      for (const Operand& use : inst->uses()) {
        if (!use.is_values()) continue;
        const bool is_free = use.dwords == 1 || fn_.bank(use.value()) == Bank::sgpr;
        if (is_free && !use.fixed && &use != tied) continue;
        for (const Value value : use.values()) values_[value].stays = true;
      }
    }
  }

  bool hoist(BlockId block, BlockId header, BlockId preheader) {
    Registers& room = rooms_[header];
    std::vector<Inst*>& before = fn_[preheader].insts;
    const auto is_invariant = [&](const Operand& use) {
      return std::ranges::all_of(use.values(), [&](Value value) { return values_[value].home < header; });
    };
    const auto barrier = std::ranges::lower_bound(barriers_, header);
    const bool has_barrier = barrier != barriers_.end() && *barrier <= dominators_.last_of_loop(header);
    const auto leaves = [&](Inst* inst) {
      if (has_barrier && !is_constant_move(*inst)) return false;
      if (!std::ranges::all_of(inst->uses(), is_invariant) || !is_plain_arithmetic(fn_, *inst)) return false;
      const Operand& def = inst->def();
      const Registers size =
          fn_.bank(def.value()) == Bank::sgpr ? Registers{def.dwords, 0} : Registers{0, def.dwords};
      if (!size.fits(room) || values_[def.value()].stays) return false;
      room -= size;
      for (const Value value : def.values()) values_[value].home = preheader;
      before.insert(before.begin() + static_cast<ptrdiff_t>(mir::first_terminator(fn_[preheader])), inst);
      return true;
    };
    return std::erase_if(fn_[block].insts, leaves) != 0;
  }

  mir::Function& fn_;
  const mir::Dominators& dominators_;
  IdVector<Value, State> values_;
  IdVector<BlockId, Registers> rooms_;  // By header.
  std::vector<BlockId> barriers_;       // The block of each scheduling barrier, in order.
};

}  // namespace

mir::Preserved hoist_from_loops(mir::Function& fn, mir::Analyses& analyses) {
  const auto is_in_loop = [](const mir::Block& block) { return block.loop_depth != 0; };
  if (std::ranges::none_of(fn.blocks, is_in_loop) || !blocks_end_in_usual_mode(fn)) return mir::kPreservesAll;
  const PressureLimits limits(fn, analyses.demand());
  return mir::all_but_demand_if(
      Hoister(fn, analyses.dominators()).run(limits.peaks(), limits.free_of_cost() - kSlack));
}

}  // namespace lanewise::codegen
