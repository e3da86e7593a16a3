// Moves values before an instruction, so that its tuples are whole and its defs have room.

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "mir/builder.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// A result overwrites its tied use, so that cannot hold what lives on, or what the result may not overlap.
bool Assigner::must_be_copied(const Inst& inst, const Operand& use, Value value) const {
  if (!is_tied(use)) return false;
  // DPP reads its sources before it writes, so the value that it keeps in some lanes may be one of them.
  const bool may_overlap = inst.form == isa::Form::dpp16 && !inst.has(isa::Trait::early_def);
  const auto also_holds = [&](const Operand& other) {
    return &other != &use && !(may_overlap && other.dwords == 1) &&
           std::ranges::count(other.values(), value) != 0;
  };
  return !dies(value) || std::ranges::any_of(inst.uses(), also_holds);
}

bool Assigner::in_place(const Inst& inst, const Operand& use) const {
  if (!takes_registers(use)) return true;
  const Reg first = assignments_[use.value()].reg;
  if (use.fixed ? first != use.reg : !file_.admits(fn_.bank(use.value()), first, use.dwords)) return false;
  Reg reg = first;
  for (const Value value : use.values()) {
    if (assignments_[value].reg != reg || must_be_copied(inst, use, value)) return false;
    reg = reg + 1;
  }
  return true;
}

Value Assigner::add_copy(Value value) {
  const Reg from = note_move(value);
  const Value source = std::ranges::find(moves_, value, &Move::value)->source;
  const Value copy = fn_.new_name(value);
  assignments_.push_back({.last_use = now_});
  moves_.push_back({copy, source, from});
  return copy;
}

/// Equal uses count as one read of the constant bus, so they stay equal.
void Assigner::replace_use(Inst& inst, Operand& use, std::span<const Value> pieces) {
  const Operand before = use;
  use.set_values(fn_.tuple(pieces));
  if (use.fixed || is_tied(use)) return;
  for (Operand& other : inst.uses()) {
    if (!other.fixed && !is_tied(other) && mir::same_source(other, before)) other.set_values(use);
  }
}

Reg Assigner::note_move(Value value) {
  if (const uint16_t host = assignments_[value].host; host != kNoHost) note_guests(hosts_[host]);
  const auto known = std::ranges::find(moves_, value, &Move::value);
  return known != moves_.end() ? known->from
                               : moves_.emplace_back(value, value, assignments_[value].reg).from;
}

/// The start that needs the fewest moves and takes no locked register from another value, or `isa::kOff`.
Reg Assigner::cheapest_place(const Operand& operand, bool keep_pieces, const RegisterSet& locked) {
  const Bank bank = fn_.bank(operand.value());
  const std::span<const Value> pieces = operand.values();
  Reg best = isa::kOff;
  unsigned least = UINT32_MAX;
  for (Reg first = mir::first_register(bank); first < file_.end(bank);
       first = first + file_.alignment(bank, pieces.size())) {
    unsigned cost = 0;
    for (unsigned i = 0; i < pieces.size() && cost < least && first + i < file_.end(bank); ++i) {
      const Value occupant = file_.occupant(first + i);
      if (occupant == pieces[i] && keep_pieces) continue;
      // A move costs 2. An occupied register needs two moves, and evicting may break up another tuple, so it
      // costs 5.
      cost = locked.has(first + i) ? UINT32_MAX : cost + (occupant ? 5 : 2);
    }
    if (cost < least && file_.admits(bank, first, pieces.size())) {
      best = first;
      least = cost;
    }
  }
  return best;
}

/// Where the plan has a tuple, if only its own pieces and values that are off the plan are there; else
/// `isa::kOff`.
Reg Assigner::planned_place(const Inst& inst, const Operand& use, const RegisterSet& locked) {
  const std::span<const Value> pieces = use.values();
  Reg first = is_tied(use) ? preferences_.home(inst.def().value()) : isa::kOff;
  for (unsigned i = 0; i < pieces.size() && first.is_off(); ++i) {
    if (const Reg reg = preferences_.destination(pieces[i]); !reg.is_off() && reg.code >= i) first = reg + -i;
  }
  if (first.is_off() || !file_.admits(fn_.bank(pieces[0]), first, pieces.size())) return isa::kOff;
  for (unsigned i = 0; i < pieces.size(); ++i) {
    const Value occupant = file_.occupant(first + i);
    if (locked.has(first + i) || (occupant && occupant != pieces[i] && !is_off_plan(occupant)))
      return isa::kOff;
  }
  return first;
}

bool Assigner::gather(Inst& inst, Operand& use, Reg first, RegisterSet& locked) {
  const Bank bank = fn_.bank(use.value());
  std::vector<Value> pieces(use.values().begin(), use.values().end());
  std::vector<Value> displaced;
  std::vector<unsigned> missing;
  for (unsigned i = 0; i < pieces.size(); ++i) {
    const Value occupant = file_.occupant(first + i);
    if (occupant == pieces[i] && !must_be_copied(inst, use, occupant)) {
      locked.add(first + i);
      continue;
    }
    if (locked.has(first + i)) return false;
    missing.push_back(i);
    if (!occupant) continue;
    note_move(occupant);
    displaced.push_back(occupant);
    assignments_[occupant].reg = isa::kOff;
  }

  // A value that lives on is copied while there is room, if its other uses want it where it is.
  const size_t room = file_.free().of(bank).count();
  for (const unsigned i : missing) {
    Value& value = pieces[i];
    note_move(value);
    const Reg now_in = assignments_[value].reg;
    const bool keeps_place =
        !now_in.is_off() &&
        (locked.has(now_in) ||
         (!dies(value) && room > 2 * pieces.size() &&
          (assignments_[value].last_use == kLivesOn || !is_off_plan(value)) &&
          preferences_.destination(value) != first + i && preferences_.home(value) != first + i));
    if (keeps_place || must_be_copied(inst, use, value)) {
      value = add_copy(value);
    } else if (!now_in.is_off()) {
      file_.release(now_in);
    }
    put(value, first + i);
    locked.add(first + i);
  }
  for (const Value value : displaced) {
    if (!assignments_[value].reg.is_off()) continue;
    const Reg reg = preferences_.eviction_target(value, now_, {});
    if (reg.is_off()) return false;
    put(value, reg);
  }
  replace_use(inst, use, pieces);
  return true;
}

bool Assigner::gather_uses(Inst& inst) {
  saved_uses_.assign(inst.uses().begin(), inst.uses().end());
  RegisterSet locked;
  const auto is_constrained = [&](const Operand& use) {
    return takes_registers(use) && (use.dwords > 1 || is_tied(use));
  };
  for (Operand& use : inst.uses()) {
    if (use.fixed && takes_registers(use) && !gather(inst, use, use.reg, locked)) return false;
  }
  for (const Operand& use : inst.uses()) {
    if (is_constrained(use) && in_place(inst, use)) locked.add(assignments_[use.value()].reg, use.dwords);
  }
  for (Operand& use : inst.uses()) {
    if (!is_constrained(use)) continue;
    if (in_place(inst, use)) {
      locked.add(assignments_[use.value()].reg, use.dwords);
      continue;
    }
    Reg first = planned_place(inst, use, locked);
    if (first.is_off()) first = cheapest_place(use, !is_tied(use), locked);
    if (first.is_off() || !gather(inst, use, first, locked)) return false;
  }
  return true;
}

/// Moves the value in `reg` elsewhere. Failing a free register, it changes places with a use that dies here.
bool Assigner::evict(const Inst& inst, Reg reg, const RegisterSet& unavailable, const RegisterSet& locked) {
  const Value value = file_.occupant(reg);
  const Bank bank = fn_.bank(value);
  const auto move_to = [&](Reg target) {
    note_move(value);
    file_.release(reg);
    put(value, target);
    return true;
  };
  if (const Reg target = preferences_.eviction_target(value, now_, unavailable); !target.is_off())
    return move_to(target);
  for (const Operand& use : inst.uses()) {
    if (!takes_registers(use) || fn_.bank(use.value()) != bank) continue;
    const Reg target = assignments_[use.value()].reg;
    if (!file_.free().has(target) || locked.has(target)) continue;
    note_move(use.value());
    assignments_[use.value()].reg = reg;
    return move_to(target);
  }
  return false;
}

/// Moving values that are off the plan out of a tuple's planned place costs no more than gathering the tuple
/// later.
bool Assigner::is_worth_clearing(const Inst& inst, const Operand& def, Reg first) {
  const Bank bank = fn_.bank(def.value());
  const bool follows_plan = is_planned_ && bank != Bank::sgpr;
  if (first.is_off() || (def.dwords == 1 && !(follows_plan && preferences_.is_in_tuple(def.value()))) ||
      file_.free().has_all(first, def.dwords) || !file_.admits(bank, first, def.dwords))
    return false;
  unsigned needed = def.dwords;
  for (const Operand& operand : inst.all_operands()) {
    if (&operand == &def || !takes_registers(operand) || fn_.bank(operand.value()) != bank) continue;
    for (const Value value : operand.values()) {
      const Reg reg = assignments_[value].reg;
      const bool is_inside = reg >= first && reg < first + def.dwords;
      if (is_inside && !file_.free().has(reg)) return false;
      // A use that dies here counts as free, but cannot take what is evicted.
      if (!follows_plan || (!is_inside && file_.free().has(reg))) ++needed;
    }
  }
  for (unsigned i = 0; i < def.dwords; ++i) {
    if (const Value occupant = file_.occupant(first + i); occupant && !is_off_plan(occupant)) return false;
  }
  return file_.free().of(bank).count() >= needed;
}

/// Empties registers for a def. Those of uses that die here are free already, but are still read.
Reg Assigner::make_room(const Inst& inst, const Operand& def, Reg first) {
  RegisterSet pinned;  // What may not move.
  RegisterSet locked;  // The part of it that is still occupied.
  RegisterSet unavailable;
  for (const Operand& operand : inst.all_operands()) {
    const bool is_def = &operand < inst.operands + inst.def_count;
    if (!takes_registers(operand) || assignments_[operand.value()].reg.is_off()) continue;
    for (const Value value : operand.values()) {
      const Reg reg = assignments_[value].reg;
      unavailable.add(reg);
      if (!is_def && operand.dwords == 1 && !operand.fixed && !is_tied(operand)) continue;
      pinned.add(reg);
      if (!file_.free().has(reg)) locked.add(reg);
    }
  }

  if (first.is_off()) first = cheapest_place(def, false, locked);
  if (first.is_off()) return isa::kOff;
  unavailable.add(first, def.dwords);
  pinned.add(first, def.dwords);
  for (unsigned i = 0; i < def.dwords; ++i) {
    if (file_.occupant(first + i) && (locked.has(first + i) || !evict(inst, first + i, unavailable, pinned)))
      return isa::kOff;
  }
  return first;
}

}  // namespace lanewise::codegen
