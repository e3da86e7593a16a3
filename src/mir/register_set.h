#pragma once

#include <array>
#include <bit>

#include "mir/operand.h"
#include "support/bits.h"
#include "target/model/registers.h"

namespace lanewise::mir {

constexpr unsigned kVccRegisters = 2;

constexpr isa::Reg first_register(Bank bank) {
  return bank == Bank::sgpr ? isa::sgpr(0) : bank == Bank::agpr ? isa::agpr(0) : isa::vgpr(0);
}

/// Registers of one bank, by their numbers.
class BankMask {
 public:
  static constexpr unsigned kSize = model::kMaxVgprs;
  using Words = std::array<uint64_t, kSize / 64>;
  static_assert(kSize == 4 * 64, "some operations spell out four words");

  BankMask() = default;
  explicit BankMask(const Words& words) : words_(words) {}

  /// `step` is 1, 2 or 4.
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

  /// `count` is below 64.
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

/// Registers of all banks.
class RegisterSet {
 public:
  bool operator==(const RegisterSet&) const = default;

  bool has(isa::Reg reg) const { return (words_[reg.code / 64] >> reg.code % 64 & 1) != 0; }
  void add(isa::Reg reg) { words_[reg.code / 64] |= uint64_t{1} << reg.code % 64; }
  void remove(isa::Reg reg) { words_[reg.code / 64] &= ~(uint64_t{1} << reg.code % 64); }

  void add(isa::Reg first, unsigned count) {
    for (unsigned i = 0; i < count; ++i) add(first + i);
  }

  RegisterSet& operator|=(const RegisterSet& other) {
    for (unsigned i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  RegisterSet without(const RegisterSet& other) const {
    RegisterSet rest = *this;
    for (unsigned i = 0; i < words_.size(); ++i) rest.words_[i] &= ~other.words_[i];
    return rest;
  }

  bool has_all(isa::Reg first, unsigned count) const {
    for (unsigned i = 0; i < count; ++i) {
      if (!has(first + i)) return false;
    }
    return true;
  }

  BankMask of(Bank bank) const {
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

}  // namespace lanewise::mir
