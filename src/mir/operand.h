#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/register.h"
#include "support/id.h"

namespace lanewise::mir {

/// An SSA value. None is wider than one register: an operand that spans several registers lists
/// one value for each, so that every piece of a tuple lives, moves and dies on its own.
using Value = Id<struct ValueTag>;  // NOLINT(bugprone-forward-declaration-namespace): only a tag

enum class Bank : uint8_t {
  sgpr,       ///< Lives on the wave's graph. A lane mask is one or two of these.
  vgpr,       ///< Lives on the lane's graph: only lanes that will read it keep it.
  agpr,       ///< Likewise.
  wave_vgpr,  ///< A VGPR whose every lane matters. Lives on the wave's graph.
  scc,        ///< Lives within one block, and nothing writes SCC between its def and its last use.
};

constexpr bool lives_on_lane_graph(Bank bank) { return bank == Bank::vgpr || bank == Bank::agpr; }

constexpr std::string_view registers_name(Bank bank) {
  return bank == Bank::sgpr ? "SGPRs" : bank == Bank::agpr ? "AGPRs" : "VGPRs";
}

constexpr Bank bank_of(isa::Reg reg) {
  return reg.is_vgpr() ? Bank::vgpr : reg.is_agpr() ? Bank::agpr : reg == isa::kScc ? Bank::scc : Bank::sgpr;
}

constexpr unsigned kRegisterBytes = 4;

/// Selection puts a 16-bit value in the low half of a register whose upper half holds anything, and an
/// operand's `hi` may select the upper half. That is the same on every generation.
struct ValueInfo {
  Bank bank = Bank::vgpr;
  /// From `pack-subdwords` on, a VGPR value may be narrow: it takes one aligned half or byte of a register.
  uint8_t bytes = kRegisterBytes;
  /// Set in a value that only stands for another: a reload, a constant made again, a phi that joins such
  /// copies, or a second copy in a tuple.
  Value origin;
};

class Operand {
 public:
  enum class Kind : uint8_t {
    off,       ///< Left out; in a phi, undefined.
    values,    ///< SSA values, in consecutive registers from `reg` once it is allocated.
    physical,  ///< Registers outside SSA: exec, null, an aperture, and all that late passes make.
    constant,
    symbol_low,  ///< Halves of a symbol's distance from the result of the last s_getpc_b64.
    symbol_high,
  };

  Operand() = default;
  explicit Operand(Value value) : kind(Kind::values), dwords(1) { payload_.narrow[0] = value; }
  Operand(Value low, Value high) : kind(Kind::values), dwords(2) {
    payload_.narrow[0] = low;
    payload_.narrow[1] = high;
  }

  /// `values` must outlive the operand if there are more than two: see `Function::tuple`.
  static Operand tuple(std::span<Value> values) {
    if (values.size() <= 2) return values.size() == 1 ? Operand(values[0]) : Operand(values[0], values[1]);
    Operand operand(Kind::values, values.size());
    operand.payload_.wide = values.data();
    return operand;
  }

  static Operand physical(isa::Reg reg, unsigned dwords = 1) {
    Operand operand(Kind::physical, dwords);
    operand.reg = reg;
    return operand;
  }

  static Operand constant(uint64_t bits, unsigned dwords = 1) {
    Operand operand(Kind::constant, dwords);
    operand.payload_.bits = dwords == 1 ? static_cast<uint32_t>(bits) : bits;
    return operand;
  }

  static Operand symbol(Kind half, uint32_t index, int32_t addend) {
    Operand operand(half, 1);
    operand.payload_.bits = uint64_t{index} << 32 | static_cast<uint32_t>(addend);
    return operand;
  }

  bool is_off() const { return kind == Kind::off; }
  bool is_values() const { return kind == Kind::values; }
  bool is_constant() const { return kind == Kind::constant; }
  /// Whether `reg` and `dwords` name registers, after allocation.
  bool is_register() const { return kind == Kind::values || kind == Kind::physical; }
  bool has_modifiers() const { return hi || neg || abs || neg_hi; }

  /// Empty unless the kind is `values`.
  std::span<Value> values() {
    return {dwords <= 2 ? payload_.narrow : payload_.wide, is_values() ? dwords : size_t{0}};
  }
  std::span<const Value> values() const { return const_cast<Operand*>(this)->values(); }
  Value value() const { return values()[0]; }
  uint64_t bits() const { return payload_.bits; }
  uint32_t symbol_index() const { return payload_.bits >> 32; }
  int32_t symbol_addend() const { return static_cast<int32_t>(payload_.bits); }

  /// Takes the values of an operand that is as wide, and keeps everything else.
  void set_values(const Operand& other) { payload_ = other.payload_; }

  /// The same values or constant, required to be in this register.
  Operand fixed_to(isa::Reg required) const {
    Operand operand = *this;
    operand.reg = required;
    operand.fixed = true;
    return operand;
  }

 private:
  Operand(Kind operand_kind, size_t count) : kind(operand_kind), dwords(count) {}

  union Payload {
    uint64_t bits = 0;
    Value narrow[2];
    Value* wide;
    Payload() : bits(0) {}
  } payload_;

 public:
  isa::Reg reg;
  Kind kind = Kind::off;
  uint8_t dwords = 0;
  bool hi : 1 = false;  ///< These five are `isa::Operand`'s.
  bool neg : 1 = false;
  bool abs : 1 = false;
  bool hi_for_hi : 1 = false;
  bool neg_hi : 1 = false;
  bool fixed : 1 = false;          ///< `reg` is given, not chosen by allocation.
  bool tied : 1 = false;           ///< A use that is in the first def's registers, besides what the row ties.
  bool early_clobber : 1 = false;  ///< A def that may share no register with a use.
  uint8_t byte : 2 = 0;            ///< Where in `reg` a narrow value starts, once it is allocated.
};
static_assert(sizeof(Operand) == 16);

/// Visits each value of each operand. Quicker than two loops, as most operands have just one.
template <typename Visit>
void for_each_value(std::span<const Operand> operands, Visit visit) {
  for (const Operand& operand : operands) {
    if (!operand.is_values()) continue;
    if (operand.dwords == 1) {
      visit(operand.value());
      continue;
    }
    for (const Value value : operand.values()) visit(value);
  }
}

}  // namespace lanewise::mir
