// Keeps the values that live across a call out of the registers that it clobbers.

#include "codegen/allocate/calls.h"

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "mir/analysis/save_point.h"
#include "mir/convention.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

namespace {

bool is_call(const Inst& inst) { return inst.pseudo == mir::Pseudo::call; }

}  // namespace

void avoid_clobbers(const mir::Function& fn, const mir::Timeline& timeline, const LiveIntervals& intervals,
                    Bundles& bundles) {
  std::vector<std::pair<uint32_t, const Inst*>> calls;
  std::vector<uint32_t> is_boundary(timeline.end(BlockId(fn.blocks.size() - 1)) + 2);
  for (const BlockId block : fn.blocks.ids()) {
    uint32_t time = timeline.start(block);
    for (const Inst* inst : fn[block].insts) {
      ++time;
      if (!is_call(*inst)) continue;
      calls.emplace_back(time, inst);
      is_boundary[time] = is_boundary[time + 1] = 1;
    }
  }
  for (const Bank bank : RegisterFile::kBanks) {
    Reservations clobbered(is_boundary);
    for (const auto& [time, call] : calls)
      clobbered.reserve({time, time + 1}, mir::clobbers_of(fn, *call).of(bank));
    for (const Value value : fn.values.ids()) {
      if (fn.bank(value) != bank || intervals.def(value) == nullptr) continue;
      BankMask avoided;
      for (const Segment segment : intervals.segments(value)) {
        if (segment.start + 1 < segment.end) avoided |= clobbered.during({segment.start + 1, segment.end});
      }
      if (avoided.count() == 0) continue;
      const Bundles::Position home = bundles.need_home(value);
      Bundle& bundle = bundles.all()[home.bundle];
      bundle.avoided |= avoided;
      bundle.crosses_call = true;
      bundle.is_chain = false;
      if (!bundle.base.is_off() &&
          avoided.has(bundle.base.code + home.index - mir::first_register(bank).code)) {
        bundle.base = isa::kOff;
        bundle.is_bound = false;
      }
    }
  }
}

IdVector<BlockId, uint8_t> find_blocks_without_saves(const mir::Function& fn) {
  if (!fn.frame.calls || !fn.frame.returns || fn.frame.is_closed) return {};
  const mir::Dominators dominators(fn);
  const BlockId point = mir::find_save_point(fn, dominators, is_call);
  IdVector<BlockId, uint8_t> is_outside(fn.blocks.size());
  for (const BlockId block : fn.blocks.ids()) is_outside[block] = !dominators.dominates(point, block);
  return is_outside;
}

/// One parallel copy takes the values that live on to safe registers, and the arguments to theirs. The
/// spiller has seen to it that there are enough of the former, and the latter are not among them.
void Assigner::assign_call(Inst& call) {
  const RegisterSet clobbers = mir::clobbers_of(fn_, call);
  mir::for_each_value(call.uses(), [&](Value value) { note_move(value); });
  release_dying(call.uses());
  if (fn_.has_narrow_values) close_hosts_beyond(file_.usable().without(clobbers).of(Bank::vgpr).count());
  const RegisterSet taken = file_.usable().without(file_.free());
  for (Reg reg{0}; !(reg = taken.next(reg, isa::kOff)).is_off(); reg = reg + 1) {
    ++fn_.events[Event::kept_across_calls];
    if (!clobbers.has(reg)) continue;
    const Value value = file_.occupant(reg);
    const Reg safe = preferences_.eviction_target(value, now_, clobbers);
    LW_ASSERT(!safe.is_off());
    note_move(value);
    file_.release(reg);
    put(value, safe);
  }

  const auto is_placed = [&](Value value) { return file_.occupant(assignments_[value].reg) == value; };
  const auto pass = [&](Operand& use, Reg reg) {
    std::vector<Value> pieces(use.values().begin(), use.values().end());
    for (Value& value : pieces) {
      if (is_placed(value)) value = add_copy(value);
      put(value, reg);
      reg = reg + 1;
    }
    use.set_values(fn_.tuple(pieces));
  };
  for (Operand& argument : call.uses().subspan(1)) {
    if (takes_registers(argument)) pass(argument, argument.reg);
  }
  // The callee's address may be in any pair, and the return address's is sure to be free.
  Operand& address = call.use(0);
  address.fixed = false;
  const auto is_intact = [&](Value value) {
    return is_placed(value) || file_.free().has(assignments_[value].reg);
  };
  if (!in_place(call, address) || !std::ranges::all_of(address.values(), is_intact))
    pass(address, mir::kReturnAddress);
  release_dying(call.uses());
  for (Operand& result : call.defs()) define(result, result.reg);
}

/// A parameter or result that must leave its register before some call does so at once, since the arguments
/// of that call are best made there.
void Assigner::move_received_values(const Inst& inst) {
  mir::for_each_value(inst.defs(), [&](Value value) {
    const Reg home = preferences_.home(value);
    if (dies(value) || !preferences_.crosses_call(value) || !file_.free().has(home)) return;
    file_.release(note_move(value));
    put(value, home);
  });
}

}  // namespace lanewise::codegen
