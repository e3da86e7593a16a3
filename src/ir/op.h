#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/flags.h"
#include "target/access.h"

namespace lanewise::ir {

/// A value's type is only its width in bits; the operation says how they are read. Besides the
/// named widths, any multiple of 32 up to 1,024 is a tuple. b8 and b16 are only loaded, stored,
/// moved and converted, except that b16 also holds half-precision floats.
// NOLINTNEXTLINE(performance-enum-size): tuples have no names
enum class Type : uint16_t { none = 0, b1 = 1, b8 = 8, b16 = 16, b32 = 32, b64 = 64, b96 = 96, b128 = 128 };

constexpr unsigned kMaxTupleDwords = 32;
constexpr unsigned bits_of(Type type) { return static_cast<unsigned>(type); }
constexpr unsigned dwords_of(Type type) { return (bits_of(type) + 31) / 32; }
constexpr Type type_of_bits(unsigned bits) { return static_cast<Type>(bits); }

constexpr Type address_type(AddressSpace space) {
  return space == AddressSpace::local || space == AddressSpace::scratch ? Type::b32 : Type::b64;
}

enum class Op : uint8_t {
#define LW_OP(name, ...) name,
#include "ir/ops.def"
#undef LW_OP
  count,
};

enum class Trait : uint8_t {
  commutes,
  reads_memory,
  writes_memory,
  side_effects,
  /// Its result depends on which lanes run it together. No pass may move it to another block,
  /// merge it with one in another block, or change the conditions under which it runs.
  convergent,
  divergent,  ///< Differs between lanes whatever its operands are.
  uniform,    ///< The same in all lanes whatever its operands are.
  terminator,
  expanded,
};
using Traits = Flags<Trait, uint16_t>;

struct OpInfo {
  static constexpr uint8_t kAny = UINT8_MAX;
  std::string_view name;
  uint8_t operands;
  Traits traits;
};

inline constexpr auto kOps = [] {
  using enum Trait;
  constexpr uint8_t kAny = OpInfo::kAny;
  return std::array<OpInfo, static_cast<size_t>(Op::count)>{{
#define LW_OP(name, operands, ...) {#name, operands, {__VA_ARGS__}},
#include "ir/ops.def"
#undef LW_OP
  }};
}();

constexpr const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }

/// Promises about an instruction's operands and result, with the meanings that LLVM gives them.
enum class Flag : uint8_t {
  no_unsigned_wrap,
  no_signed_wrap,
  exact,
  disjoint,
  in_bounds,
  no_nans,
  no_infinities,
  no_signed_zeros,
  reciprocal,
  contract,
  approximate,
  reassociate,
  counted,  ///< No promise: `Access::counted`, for an access that has another immediate.
};
using InstFlags = Flags<Flag, uint16_t>;

enum class IntPredicate : uint8_t { eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge };

/// One bit for each outcome that gives true: 1 less, 2 equal, 4 greater, 8 unordered.
enum class FloatPredicate : uint8_t {
  never,
  olt,
  oeq,
  ole,
  ogt,
  one,
  oge,
  ord,
  uno,
  ult,
  ueq,
  ule,
  ugt,
  une,
  uge,
  always,
};

using lanewise::Access;
using lanewise::AccessFlag;
using lanewise::AtomicOp;
using lanewise::Ordering;
using lanewise::Scope;

}  // namespace lanewise::ir
