#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "isa/rules.h"
#include "mir/operand.h"
#include "support/bits.h"
#include "target/target.h"

namespace lanewise::codegen {

/// Registers of one bank, by their numbers.
class BankMask {
 public:
  static constexpr unsigned kSize = 256;
  using Words = std::array<uint64_t, kSize / 64>;

  BankMask() = default;
  explicit BankMask(const Words& words) : words_(words) {}

  /// Of 1, 2 or 4.
  static BankMask multiples_of(unsigned step) {
    const uint64_t word = UINT64_MAX / low_bits(step);
    return BankMask({word, word, word, word});
  }

  bool has(unsigned number) const { return number < kSize && (words_[number / 64] >> number % 64 & 1) != 0; }
  void add(unsigned number) { words_[number / 64] |= uint64_t{1} << number % 64; }
  void remove(unsigned number) { words_[number / 64] &= ~(uint64_t{1} << number % 64); }

  unsigned count() const {
    unsigned members = 0;
    for (const uint64_t word : words_) members += std::popcount(word);
    return members;
  }

  /// `kSize` if it is empty.
  unsigned lowest() const {
    for (unsigned i = 0; i < words_.size(); ++i) {
      if (words_[i] != 0) return 64 * i + std::countr_zero(words_[i]);
    }
    return kSize;
  }

  /// From the lowest member up, until `visit` returns false.
  template <typename Visit>
  void visit_while(Visit visit) const {
    for (unsigned i = 0; i < words_.size(); ++i) {
      for (uint64_t rest = words_[i]; rest != 0; rest &= rest - 1) {
        if (!visit(64 * i + std::countr_zero(rest))) return;
      }
    }
  }

  BankMask& operator|=(const BankMask& other) {
    for (unsigned i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  BankMask& operator&=(const BankMask& other) {
    for (unsigned i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    return *this;
  }
  BankMask operator~() const { return BankMask({~words_[0], ~words_[1], ~words_[2], ~words_[3]}); }

  /// By less than 64.
  BankMask operator>>(unsigned count) const {
    BankMask result;
    for (unsigned i = 0; i < words_.size(); ++i) {
      const uint64_t above = i + 1 < words_.size() ? words_[i + 1] : 0;
      result.words_[i] = words_[i] >> count | above << 1 << (63 - count);
    }
    return result;
  }

 private:
  Words words_{};
};

class RegisterSet {
 public:
  bool has(isa::Reg reg) const { return (words_[reg.code / 64] >> reg.code % 64 & 1) != 0; }
  void add(isa::Reg reg) { words_[reg.code / 64] |= uint64_t{1} << reg.code % 64; }
  void remove(isa::Reg reg) { words_[reg.code / 64] &= ~(uint64_t{1} << reg.code % 64); }

  void add(isa::Reg first, unsigned count) {
    for (unsigned i = 0; i < count; ++i) add(first + i);
  }

  bool has_all(isa::Reg first, unsigned count) const {
    for (unsigned i = 0; i < count; ++i) {
      if (!has(first + i)) return false;
    }
    return true;
  }

  BankMask of(mir::Bank bank) const {
    const uint64_t* words = &words_[static_cast<size_t>(bank) * BankMask::kSize / 64];
    return BankMask({words[0], words[1], words[2], words[3]});
  }

  /// The lowest member in [from, end), or `isa::kOff`.
  isa::Reg next(isa::Reg from, isa::Reg end) const {
    for (unsigned code = from.code; code < end.code; code = (code | 63) + 1) {
      const uint64_t rest = words_[code / 64] >> code % 64;
      if (rest == 0) continue;
      const isa::Reg found = isa::Reg{0} + (code + std::countr_zero(rest));
      return found < end ? found : isa::kOff;
    }
    return isa::kOff;
  }

 private:
  // One spare word lets a tuple be tested at any register.
  std::array<uint64_t, isa::Reg::kEnd / 64 + 1> words_{};
};

/// Which value each register holds at one point of the code.
class RegisterFile {
 public:
  static constexpr unsigned kVccRegisters = 2;
  static constexpr std::array kBanks{mir::Bank::sgpr, mir::Bank::vgpr, mir::Bank::agpr};

  RegisterFile(const RegisterSet& usable, Target target)
      : usable_(usable),
        vgpr_end_(end_of_usable(mir::Bank::vgpr)),
        agpr_end_(end_of_usable(mir::Bank::agpr)),
        target_(target) {}

  static bool holds(mir::Bank bank) { return bank <= mir::Bank::agpr; }

  static isa::Reg begin(mir::Bank bank) {
    return bank == mir::Bank::sgpr ? isa::sgpr(0) : bank == mir::Bank::agpr ? isa::agpr(0) : isa::vgpr(0);
  }
  isa::Reg end(mir::Bank bank) const {
    return bank == mir::Bank::sgpr   ? isa::kVcc + kVccRegisters
           : bank == mir::Bank::agpr ? agpr_end_
                                     : vgpr_end_;
  }

  static unsigned alignment(Target target, mir::Bank bank, unsigned dwords) {
    return bank == mir::Bank::sgpr ? isa::scalar_alignment(dwords) : isa::vector_alignment(dwords, target);
  }
  unsigned alignment(mir::Bank bank, unsigned dwords) const { return alignment(target_, bank, dwords); }

  /// Whether a tuple may start here. VCC is no part of a wider one.
  bool admits(mir::Bank bank, isa::Reg first, unsigned dwords) const {
    return first >= begin(bank) &&
           first + dwords <= (dwords > 2 && bank == mir::Bank::sgpr ? isa::kVcc : end(bank)) &&
           (first.code & (alignment(bank, dwords) - 1)) == 0 && usable_.has_all(first, dwords);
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
    isa::Reg end = begin(bank);
    for (isa::Reg reg; !(reg = usable_.next(end, begin(bank) + BankMask::kSize)).is_off();) end = reg + 1;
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
