// The last resort at one instruction: lay its operands out from the bottom of the file, and fit everything
// else around them. This succeeds whenever the demand of mir/analysis/pressure.h is within the file.

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "mir/analysis/pressure.h"
#include "mir/builder.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::Inst;
using mir::Operand;
using mir::Value;

namespace {

std::string_view name_of(const Inst& inst) {
  return inst.pseudo == mir::Pseudo::assembly ? "inline assembly"
         : inst.is_pseudo()                   ? "a call"
                                              : inst.info().name;
}

/// The registers that are still unclaimed while the instruction reads, and while it writes.
class Layout {
 public:
  enum class Needs : uint8_t { both, reading, writing };

  Layout(const RegisterFile& file, Bank bank)
      : file_(file), bank_(bank), reading_(file.usable()), writing_(file.usable()) {}

  bool is_open(Reg first, unsigned dwords, Needs needs) const {
    return (needs == Needs::writing || reading_.has_all(first, dwords)) &&
           (needs == Needs::reading || writing_.has_all(first, dwords));
  }

  Reg claim(Reg first, unsigned dwords, Needs needs) {
    for (unsigned i = 0; i < dwords; ++i) {
      if (needs != Needs::writing) reading_.remove(first + i);
      if (needs != Needs::reading) writing_.remove(first + i);
    }
    return first;
  }

  /// The lowest place. A single register prefers one that is half claimed, and so of no use to what lives on.
  Reg claim_lowest(unsigned dwords, Needs needs, const Inst& inst) {
    for (const bool only_half_claimed : {true, false}) {
      for (Reg first = mir::first_register(bank_); first < file_.end(bank_); first = first + 1) {
        if (!file_.admits(bank_, first, dwords) || !is_open(first, dwords, needs)) continue;
        if (!only_half_claimed || dwords > 1 || !is_open(first, 1, Needs::both))
          return claim(first, dwords, needs);
      }
    }
    fail("the aligned operands of {} do not fit in the budget of {}", name_of(inst),
         mir::registers_name(bank_));
  }

 private:
  const RegisterFile& file_;
  Bank bank_;
  RegisterSet reading_;
  RegisterSet writing_;
};

using Needs = Layout::Needs;

/// An operand that gets registers of its own, or a value that dies here.
struct Item {
  Operand* operand;
  Needs needs;
  uint32_t copied = 0;
  bool is_def = false;
  Reg first;
};

}  // namespace

/// Forgets what was tried for this instruction, and returns the values that are live before it.
std::vector<Value> Assigner::roll_back(Inst& inst) {
  if (!saved_uses_.empty()) std::ranges::copy(saved_uses_, inst.uses().begin());
  const auto is_new = [&](Value value) {
    return std::ranges::any_of(
               inst.defs(),
               [&](const Operand& def) { return std::ranges::count(def.values(), value) != 0; }) ||
           std::ranges::any_of(moves_,
                               [&](const Move& move) { return move.value == value && move.source != value; });
  };
  std::vector<Value> values;
  for (Reg reg = file_.usable().next(Reg{0}, isa::kOff); !reg.is_off();
       reg = file_.usable().next(reg + 1, isa::kOff)) {
    if (const Value value = file_.occupant(reg); value && !is_new(value)) values.push_back(value);
  }
  for (const Move& move : moves_) {
    if (move.value != move.source) continue;
    assignments_[move.value].reg = move.from;
    values.push_back(move.value);
  }
  for (const Operand& use : inst.uses()) {
    if (takes_registers(use)) values.insert(values.end(), use.values().begin(), use.values().end());
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  moves_.clear();
  file_.clear();
  return values;
}

void Assigner::compact(Inst& inst, Bank bank, std::span<const Value> live) {
  const mir::Constraints constraints =
      mir::constraints_of(fn_, inst, bank, [&](Value value) { return dies(value); });
  std::vector<Item> items;
  items.reserve(inst.def_count + inst.use_count);
  for (const mir::Constraint& use : constraints.uses) {
    items.push_back(
        {&inst.operands[use.use - inst.operands], use.frees ? Needs::reading : Needs::both, use.copied});
  }
  for (Operand& def : inst.defs().subspan(tied_ != nullptr ? 1 : 0)) {
    if (takes_registers(def) && fn_.bank(def.value()) == bank)
      items.push_back({&def, def.early_clobber ? Needs::both : Needs::writing, 0, true});
  }
  std::vector<Operand> singles(constraints.dying_singles.begin(), constraints.dying_singles.end());
  for (Operand& single : singles) items.push_back({&single, Needs::reading});
  std::ranges::stable_sort(items, {}, [](const Item& item) {
    return std::tuple(!item.operand->fixed, item.operand->dwords == 1, item.needs, -item.operand->dwords);
  });

  Layout layout(file_, bank);
  std::vector<Value> settled;
  for (Item& item : items) {
    const Operand& operand = *item.operand;
    if (operand.fixed && !layout.is_open(operand.reg, operand.dwords, item.needs)) {
      fail("two operands of {} are fixed to one register", name_of(inst));
    }
    item.first = operand.fixed ? layout.claim(operand.reg, operand.dwords, item.needs)
                               : layout.claim_lowest(operand.dwords, item.needs, inst);
  }
  for (const Value value : live) {
    if (fn_.bank(value) == bank) note_move(value);
  }
  for (const Item& item : items) {
    if (item.is_def) continue;
    std::vector<Value> pieces(item.operand->values().begin(), item.operand->values().end());
    for (unsigned i = 0; i < pieces.size(); ++i) {
      if ((item.copied >> i & 1) != 0) pieces[i] = add_copy(pieces[i]);
      settled.push_back(pieces[i]);
      put(pieces[i], item.first + i);
    }
    if (item.copied != 0) replace_use(inst, *item.operand, pieces);
  }

  std::vector<Value> homeless;
  for (const Value value : live) {
    if (fn_.bank(value) != bank || std::ranges::count(settled, value) != 0) continue;
    if (const Reg reg = assignments_[value].reg; layout.is_open(reg, 1, Needs::both)) {
      put(value, layout.claim(reg, 1, Needs::both));
    } else {
      homeless.push_back(value);
    }
  }
  for (const Value value : homeless) put(value, layout.claim_lowest(1, Needs::both, inst));
  for (const Item& item : items) {
    if (item.is_def) item.operand->reg = item.first;
  }
}

void Assigner::compact(Inst& inst) {
  ++fn_.events[Event::compactions];
  std::vector<Value> live = roll_back(inst);
  if (fn_.has_narrow_values) compact_parts(inst, live);
  for (const Bank bank : RegisterFile::kBanks) compact(inst, bank, live);
  count_compacted_parts();
  release_dying(inst.uses());
  for (Operand& def : inst.defs()) {
    if (takes_registers(def))
      define(def, &def == inst.operands && tied_ != nullptr ? assignments_[tied_->value()].reg : def.reg);
  }
}

}  // namespace lanewise::codegen
