#include "codegen/spill/spiller.h"

#include <algorithm>

#include "codegen/spill/call_sites.h"
#include "mir/blocks.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "mir/walk.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

namespace {

/// The part of a block in which exec holds the block's own lanes, or all of it for SGPRs.
struct Body {
  size_t begin = 0;
  size_t end = 0;
};

Body body_of(const mir::Block& block, Bank bank) {
  if (bank == Bank::sgpr) return {0, mir::first_terminator(block)};
  return {mir::body_start(block), mir::end_of_lanes(block)};
}

bool makes_constant(const Inst& inst) {
  return (inst.is(Op::s_mov_b32) || inst.is(Op::v_mov_b32) || inst.is(Op::v_accvgpr_write_b32)) &&
         inst.use_count == 1 && inst.use(0).is_constant();
}

}  // namespace

Spiller::Spiller(mir::Function& fn, const mir::Liveness& live,
                 const IdVector<BlockId, mir::Pressure>& pressure, Bank bank, unsigned limit)
    : fn_(fn),
      live_(live),
      bank_(bank),
      limit_(limit),
      timeline_(fn),
      links_(fn, bank),
      next_use_(fn, bank, timeline_, links_),
      loop_pressure_(pressure),
      states_(fn.values.size()),
      joins_(fn.blocks.size()) {
  for (size_t index = fn.blocks.size(); index-- > 0;) {
    const BlockId block(index);
    const BlockId around = timeline_.latch_of(block) ? timeline_.outer_loop(block) : timeline_.loop_of(block);
    if (around) loop_pressure_[around].raise_to(loop_pressure_[block]);
  }
}

void Spiller::find_tuples() {
  for (const mir::Block& block : fn_.blocks) {
    for (const Inst* inst : mir::walk(fn_, block)) {
      for (const Operand& operand : inst->all_operands()) {
        if (operand.dwords <= 2 || !is_mine(operand)) continue;
        for (const Value value : operand.values()) {
          const Operand*& tuple = states_[value].tuple;
          if (tuple == nullptr || tuple->dwords <= operand.dwords) tuple = &operand;
        }
      }
    }
  }
}

void Spiller::run() && {
  if (bank_ != Bank::sgpr) find_tuples();
  for (const BlockId block : fn_.blocks.ids()) {
    if (block.index == 0 || !sources_of(block).empty()) walk(block);
  }
  insert_stores();
  if (bank_ != Bank::sgpr && fn_.target.has(Feature::architected_scratch)) link_slots_of_tuples();
  const SlotColoring::Result coloring = slots_.color();
  uint32_t& count = bank_ == Bank::sgpr ? fn_.storage.sgpr_slots : fn_.storage.vgpr_slots;
  for (Inst* user : slot_users_) {
    user->modifiers.byte_sel = coloring.bytes[user->modifiers.offset];
    user->modifiers.offset = static_cast<int32_t>(count + coloring.slots[user->modifiers.offset]);
  }
  count += coloring.count;
}

void Spiller::walk(BlockId block) {
  block_ = block;
  now_ = timeline_.start(block);
  find_last_uses();
  enter();

  const std::vector<Inst*>& insts = fn_[block].insts;
  const Body body = body_of(fn_[block], bank_);
  out_.clear();
  for (size_t i = 0; i < insts.size(); ++i) {
    if (i == body.begin) load_slot_phis();
    if (i == body.end) leave();
    now_ = timeline_.start(block) + i + 1;
    visit(*insts[i]);
  }
  fn_[block].insts = out_;
}

void Spiller::find_last_uses() {
  uint32_t time = now_;
  for (const Inst* phi : fn_[block_].phis) {
    if (is_mine(phi->def())) states_[phi->def().value()].last_use = time;
  }
  for (const Inst* phi : joins_[block_].slot_phis) states_[phi->def().value()].last_use = time;
  for (const Inst* inst : mir::walk(fn_, fn_[block_])) {
    ++time;
    for (const Operand& operand : inst->all_operands()) {
      if (!is_mine(operand)) continue;
      for (const Value value : operand.values()) states_[value].last_use = states_[value].last_seen = time;
    }
  }
  for (const Value value : live_.out[block_]) {
    if (fn_.bank(value) != bank_) continue;
    states_[value].last_use = kLivesOn;
    states_[value].last_seen = timeline_.end(block_);
  }
}

void Spiller::hold(Value value, Value name, uint32_t next_use) {
  State& state = states_[value];
  state.name = name;
  state.next_use = next_use;
  state.place = held_.size();
  held_.push_back(value);
  held_bytes_ += bytes_of(value);
}

void Spiller::release(Value value) {
  if (!states_[value].name) return;
  states_[value].name = {};
  const uint32_t place = states_[value].place;
  held_[place] = held_.back();
  states_[held_[place]].place = place;
  held_.pop_back();
  held_bytes_ -= bytes_of(value);
}

void Spiller::define(Value value) {
  states_[value].defined = now_;
  hold(value, value);
}

bool Spiller::evict_one() {
  Value victim;
  uint64_t furthest = 0;
  for (const Value value : held_) {
    const State& state = states_[value];
    // A constant comes back with one move, so it goes before anything that needs memory.
    const uint64_t distance = uint64_t{state.next_use} + 1 + (state.constant != nullptr ? UINT32_MAX : 0);
    if (state.locked || distance <= furthest) continue;
    victim = value;
    furthest = distance;
  }
  if (!victim) return false;
  // Half a tuple saves no instruction, and leaves a gap that no other tuple fits.
  const State& state = states_[victim];
  for (size_t i = held_.size(); state.tuple != nullptr && i-- > 0;) {
    const State& other = states_[held_[i]];
    if (other.tuple == state.tuple && other.next_use == state.next_use && !other.locked) release(held_[i]);
  }
  release(victim);
  return true;
}

void Spiller::refuse(const Inst* inst, size_t bytes) const {
  const size_t needed = divide_up(bytes, size_t{mir::kRegisterBytes});
  const std::string_view what = inst == nullptr                    ? "a branch"
                                : inst->pseudo == Pseudo::call     ? "a call"
                                : inst->pseudo == Pseudo::assembly ? "inline assembly"
                                : inst->is_pseudo()                ? "its entry"
                                                                   : inst->info().name;
  if (inst != nullptr) fn_.location = inst->location;  // The driver reports it.
  fail("{} needs {} {} at once, but the budget leaves {}", what, needed, mir::registers_name(bank_), limit_);
}

void Spiller::make_room(Value like) {
  while (!has_room(bytes_of(like))) {
    if (!evict_one()) refuse(nullptr, held_bytes_ + bytes_of(like));
  }
}

void Spiller::emit_reload(Value name, uint32_t slot) {
  const Operand def(name);
  out_.push_back(fn_.create(Pseudo::reload, {&def, 1}, {}));
  out_.back()->modifiers.offset = static_cast<int32_t>(slot);
  slot_users_.push_back(out_.back());
  slots_.extend(slot, timeline_.keep_until(slots_.start(slot), now_, block_));
  ++fn_.events[Event::reloads];
}

Inst* Spiller::make_spill(Value name, uint32_t slot) {
  const Operand use(name);
  Inst* spill = fn_.create(Pseudo::spill, {}, {&use, 1});
  spill->modifiers.offset = static_cast<int32_t>(slot);
  slot_users_.push_back(spill);
  return spill;
}

/// Brings a value into a register. The caller sees to it that there is room.
void Spiller::load(Value value) {
  State& state = states_[value];
  const Value name = fn_.values.add({bank_, fn_.values[value].bytes, value});
  if (state.constant != nullptr) {
    out_.push_back(fn_.create(state.constant->op, {Operand(name)}, {state.constant->use(0)}));
    ++fn_.events[Event::rematerializations];
  } else {
    if (state.slot == kNoSlot) {
      state.slot = slots_.open(state.defined, bytes_of(value));
      state.needs_store = true;
    }
    emit_reload(name, state.slot);
  }
  hold(value, name);
}

/// Evicts until the instruction fits. As a last resort its own operands are evicted right after it, which
/// lets its results take their registers.
void Spiller::fit(const Inst& inst) {
  std::vector<Value> given_up;
  const auto ends = [&](Value value) {
    return dies(value) || std::ranges::find(given_up, value) != given_up.end();
  };
  // No operand needs more than a copy of itself and a gap.
  size_t most = 0;
  for (const Operand& operand : inst.all_operands()) most += is_mine(operand) ? operand.dwords + 1 : 0;
  for (unsigned extra = has_room(most * mir::kRegisterBytes) ? 0 : mir::extra_bytes(fn_, inst, bank_, ends);
       !has_room(extra);) {
    if (evict_one()) continue;
    const auto kept = std::ranges::find_if_not(held_, ends);
    if (kept == held_.end()) refuse(&inst, held_bytes_ + extra);
    given_up.push_back(*kept);
    extra = mir::extra_bytes(fn_, inst, bank_, ends);
  }

  used_.clear();
  for (Operand& use : inst.uses()) {
    if (!is_mine(use)) continue;
    names_.clear();
    for (const Value value : use.values()) {
      names_.push_back(states_[value].name);
      used_.push_back(value);
    }
    if (!std::ranges::equal(names_, use.values())) use.set_values(fn_.tuple(names_));
  }
  for (const Value value : used_) {
    states_[value].locked = false;
    if (ends(value)) {
      release(value);
    } else {
      states_[value].next_use = next_use_.after(value, now_, block_);
    }
  }
}

void Spiller::visit(Inst& inst) {
  const auto for_each_value = [&](std::span<const Operand> operands, auto act) {
    for (const Operand& operand : operands) {
      if (is_mine(operand)) std::ranges::for_each(operand.values(), act);
    }
  };
  const auto mine = [&](const Operand& operand) { return is_mine(operand); };
  if (inst.pseudo == Pseudo::call || std::ranges::any_of(inst.all_operands(), mine)) {
    for_each_value(inst.uses(), [&](Value value) { states_[value].locked = true; });
    for_each_value(inst.uses(), [&](Value value) {
      if (states_[value].name) return;
      // If none can go, `fit` refuses the instruction.
      while (!has_room(bytes_of(value)) && evict_one()) {
      }
      load(value);
    });
    fit(inst);
    if (inst.pseudo == Pseudo::call) {
      const unsigned preserved = count_preserved(fn_, mir::clobbers_of(fn_, inst), bank_);
      while (held_bytes_ > size_t{preserved} * mir::kRegisterBytes) evict_one();
    }
    for_each_value(inst.defs(), [&](Value value) {
      if (makes_constant(inst)) states_[value].constant = &inst;
      if (!dies(value)) define(value);
    });
  }
  out_.push_back(&inst);
}

/// Pieces in neighbouring slots go to memory and come back in one instruction.
void Spiller::link_slots_of_tuples() {
  const auto slot_of = [&](Value name) {
    const Value value = fn_.origin(name);
    return value.index < states_.size() ? states_[value].slot : kNoSlot;
  };
  for (const mir::Block& block : fn_.blocks) {
    for (const Inst* inst : mir::walk(fn_, block)) {
      for (const Operand& operand : inst->all_operands()) {
        for (unsigned i = 1; i < operand.dwords && is_mine(operand); ++i) {
          const uint32_t slot = slot_of(operand.values()[i - 1]);
          const uint32_t next = slot_of(operand.values()[i]);
          if (slot != kNoSlot && next != kNoSlot && i % 4 != 0) slots_.link(slot, next);
        }
      }
    }
  }
}

/// Only now is it known which values were ever loaded again.
void Spiller::insert_stores() {
  const auto store = [&](const Inst* inst) {
    for (const Operand& def : inst->defs()) {
      for (const Value value : def.values()) {
        if (value.index < states_.size() && states_[value].needs_store)
          out_.push_back(make_spill(value, states_[value].slot));
      }
    }
  };
  for (mir::Block& block : fn_.blocks) {
    const size_t begin = body_of(block, bank_).begin;
    out_.clear();
    for (size_t i = 0; i < block.insts.size(); ++i) {
      if (i == begin) std::ranges::for_each(block.phis, store);
      out_.push_back(block.insts[i]);
      store(block.insts[i]);
    }
    block.insts = out_;
  }
}

}  // namespace lanewise::codegen
