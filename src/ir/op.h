#pragma once

// The operations of ops.def, their traits, and the types of values.

#include <array>
#include <cstdint>
#include <string_view>

#include "ir/payload.h"
#include "support/flags.h"
#include "support/unordered_enum.h"
#include "target/access.h"

namespace lanewise::ir {

/// A value's type is only its width in bits; the operation says how they are read. So types compare as their
/// widths do. Besides the named widths, any multiple of 32 up to 1,024 is a tuple. b8 and b16 are only
/// loaded, stored, moved and converted, except that b16 also holds half-precision floats.
// NOLINTNEXTLINE(performance-enum-size): tuples have no names
enum class Type : uint16_t { none = 0, b1 = 1, b8 = 8, b16 = 16, b32 = 32, b64 = 64, b96 = 96, b128 = 128 };

/// The widest operand of any instruction: the sum of a 32 by 32 MFMA.
constexpr unsigned kMaxTupleDwords = 32;
constexpr unsigned bits_of(Type type) { return static_cast<unsigned>(type); }
constexpr unsigned dwords_of(Type type) { return (bits_of(type) + 31) / 32; }
constexpr Type type_of_bits(unsigned bits) { return static_cast<Type>(bits); }

constexpr Type address_type(AddressSpace space) {
  return space == AddressSpace::local || space == AddressSpace::scratch ? Type::b32 : Type::b64;
}

enum class Op : uint8_t {
  none,  ///< No instruction has it. It comes first so that `Op{}` names no row.
#define LW_OP(name, ...) name,
#include "ir/ops.def"
#undef LW_OP
};
LW_UNORDERED_ENUM(Op);

/// What passes may assume of an operation. op.cpp rejects the combinations that make no sense.
enum class Trait : uint8_t {
  /// Its result depends only on its operands and its payload, and it cannot fault. So it may run where the
  /// program would not have run it.
  speculatable,
  reads_memory,
  writes_memory,
  side_effects,  ///< It must run, in its order, for some reason other than a write to memory.
  /// Its result depends on which lanes run it together. No pass may move it to another block,
  /// merge it with one in another block, or change the conditions under which it runs.
  convergent,
  commutative,
  divergent,  ///< Differs between lanes whatever its operands are.
  uniform,    ///< The same in all lanes whatever its operands are.
  terminator,
  expanded,  ///< `legalize` always rewrites it, so selection never sees it.

  // Classes.
  kernel_input,  ///< The dispatch provides it, and it never changes.
  integer,       ///< Arithmetic on integers, or a move of bits.
  floating,      ///< Arithmetic on floats, or a conversion to or from them.
  sign_only,     ///< Floating, yet it only changes the sign bit, so it is exact in every float mode.
  native,        ///< Floating, and defined by one instruction. The rules of IEEE arithmetic do not apply.
  logical,       ///< And, or or exclusive or.
  addressed,     ///< Accesses the memory that its first operand points to.
  fills_lds,     ///< Loads into LDS, and writes no other memory.

  // If it has any of these, its operands all have the type of its result, which is one of those given.
  // Any other operation has a case in typing.cpp.
  on_b1,
  on_b16,
  on_b32,
  on_b64,
};
using Traits = Flags<Trait, uint32_t>;

struct OpInfo {
  static constexpr uint8_t kAny = UINT8_MAX;
  std::string_view name;
  uint8_t operands = 0;
  PayloadKind payload = PayloadKind::None;
  Traits traits;
};

/// Indexed by `Op`.
inline constexpr auto kOps = [] {
  using enum Trait;
  constexpr uint8_t kAny = OpInfo::kAny;
  return std::to_array<OpInfo>({
      {},
#define LW_OP(name, operands, payload, ...) {#name, operands, PayloadKind::payload, {__VA_ARGS__}},
#include "ir/ops.def"
#undef LW_OP
  });
}();

constexpr const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }
constexpr bool has_trait(Op op, Trait trait) { return info(op).traits.has(trait); }

/// The payload that stands for an omitted one. Only an `Accuracy`, a `LoopHint` and a `LaneExchange` may be
/// omitted. Any other mismatch with the row throws `InternalError`.
Payload default_payload(Op op, PayloadKind given);

/// `payload`, once it is known to have the type that the row of `op` names.
inline Payload payload_for(Op op, const Payload& payload) {
  return payload.kind() == info(op).payload ? payload : default_payload(op, payload.kind());
}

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
  tail,       ///< A call whose callee reads none of the caller's private variables.
  must_tail,  ///< A tail call whose results are returned as they are, and which must not deepen the stack.
  cold,       ///< A call that is seldom made, or whose speed does not matter.
};
using InstFlags = Flags<Flag, uint16_t>;

using lanewise::Access;
using lanewise::AccessFlag;
using lanewise::AtomicOp;
using lanewise::Ordering;
using lanewise::Scope;

}  // namespace lanewise::ir
