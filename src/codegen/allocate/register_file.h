#pragma once

#include <algorithm>
#include <array>

#include "isa/rules.h"
#include "mir/register_set.h"
#include "target/target.h"

namespace lanewise::codegen {

using mir::BankMask;
using mir::RegisterSet;

/// A register, or where in one a narrow value starts.
struct Place {
  isa::Reg reg;
  uint8_t byte = 0;

  bool operator==(const Place&) const = default;
  static Place of(const mir::Operand& operand) { return {operand.reg, operand.byte}; }
  void give_to(mir::Operand& operand) const {
    operand.reg = reg;
    operand.byte = byte;
  }
};

/// The registers from which `dwords` in a row are all in `open`.
inline BankMask runs_in(BankMask open, unsigned dwords) {
  for (unsigned length = 1; length < dwords;) {
    const unsigned step = std::min(length, dwords - length);
    open &= open >> step;
    length += step;
  }
  return open;
}

/// Which value each register holds at one point of the code.
class RegisterFile {
 public:
  static constexpr std::array kBanks{mir::Bank::sgpr, mir::Bank::vgpr, mir::Bank::agpr};

  RegisterFile(const RegisterSet& usable, Target target)
      : usable_(usable),
        vgpr_end_(end_of_usable(mir::Bank::vgpr)),
        agpr_end_(end_of_usable(mir::Bank::agpr)),
        target_(target) {}

  static bool holds(mir::Bank bank) { return bank == mir::Bank::sgpr || mir::lives_on_lane_graph(bank); }

  isa::Reg end(mir::Bank bank) const {
    return bank == mir::Bank::sgpr   ? isa::kVcc + mir::kVccRegisters
           : bank == mir::Bank::agpr ? agpr_end_
                                     : vgpr_end_;
  }

  static unsigned alignment(Target target, mir::Bank bank, unsigned dwords) {
    return bank == mir::Bank::sgpr ? isa::scalar_alignment(dwords) : isa::vector_alignment(dwords, target);
  }
  unsigned alignment(mir::Bank bank, unsigned dwords) const { return alignment(target_, bank, dwords); }

  /// Whether a tuple may start here. VCC is no part of a wider one.
  bool admits(mir::Bank bank, isa::Reg first, unsigned dwords) const {
    return first >= mir::first_register(bank) &&
           first + dwords <= (dwords > 2 && bank == mir::Bank::sgpr ? isa::kVcc : end(bank)) &&
           (first.code & (alignment(bank, dwords) - 1)) == 0 && usable_.has_all(first, dwords);
  }

  /// The lowest of `starts` at which a tuple may start, or `isa::kOff`.
  isa::Reg lowest(mir::Bank bank, BankMask starts, unsigned dwords) const {
    starts &= BankMask::multiples_of(alignment(bank, dwords));
    const unsigned number = starts.lowest();
    const isa::Reg first = mir::first_register(bank) + number;
    return number < BankMask::kSize && admits(bank, first, dwords) ? first : isa::kOff;
  }

  const RegisterSet& usable() const { return usable_; }
  const RegisterSet& free() const { return free_; }
  mir::Value occupant(isa::Reg reg) const {
    return free_.has(reg) || !usable_.has(reg) ? mir::Value() : occupants_[reg.code];
  }

  void clear() { free_ = usable_; }
  void release(isa::Reg reg) { free_.add(reg); }
  void occupy(isa::Reg reg, mir::Value value) {
    free_.remove(reg);
    occupants_[reg.code] = value;
  }

 private:
  isa::Reg end_of_usable(mir::Bank bank) const {
    isa::Reg end = mir::first_register(bank);
    for (isa::Reg reg; !(reg = usable_.next(end, mir::first_register(bank) + BankMask::kSize)).is_off();)
      end = reg + 1;
    return end;
  }

  RegisterSet usable_;
  RegisterSet free_;
  std::array<mir::Value, isa::Reg::kEnd> occupants_;
  isa::Reg vgpr_end_;
  isa::Reg agpr_end_;
  Target target_;
};

}  // namespace lanewise::codegen
