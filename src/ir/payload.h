#pragma once

// What an instruction holds besides its operands. Each row of ops.def names the type of its payload.
//
// To add a type, define it, list it in LW_PAYLOAD_TYPES, and give its members or names in text_fields.h.
// Value numbering and copying need nothing more, as they treat a payload as bytes.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ir/convention.h"
#include "ir/predicate.h"
#include "ir/resource.h"
#include "support/error.h"
#include "support/id.h"
#include "target/access.h"
#include "target/request.h"

namespace lanewise::ir {

using FunctionId = Id<struct FunctionTag>;
using GlobalId = Id<struct GlobalTag>;
using StackSlotId = Id<struct StackSlotTag>;
using AssemblyId = Id<struct AssemblyTag>;
using isa::Request;

// Numbers, each of a type of its own.
// NOLINTBEGIN(performance-enum-size): the values have no names
enum class Bits : uint64_t {};          ///< A constant's, zero-extended.
enum class Index : uint32_t {};         ///< A position in a list, which the operation's row names.
enum class Axis : uint32_t {};          ///< 0 for x, 1 for y, 2 for z.
enum class Immediate : uint32_t {};     ///< Goes unchanged into the machine instruction.
enum class LaneTable : uint32_t {};     ///< Numbered from 0 in each function.
enum class RegisterCode : uint32_t {};  ///< An `isa::Reg::code`, or `Assembly::kM0ForNull`.
// NOLINTEND(performance-enum-size)

/// What the source asks for the loop that a branch leaves. Of two hints the greater wins.
enum class LoopHint : uint8_t { none, unroll, keep };

/// Of a division or a square root.
struct Accuracy {
  uint32_t tenths_of_ulp : 31 = 0;  ///< The error allowed. 0 asks for correct rounding.
  uint32_t is_scaled : 1 = 0;       ///< `expand` has moved the operands clear of the denormals already.
};

/// Of an exchange between lanes that goes through the LDS unit, and so counts as an LDS access.
struct LaneExchange {
  uint32_t pattern : 31 = 0;  ///< A swizzle's, as llvm.amdgcn.ds.swizzle takes it.
  uint32_t counted : 1 = 0;   ///< As `Access::counted`.
};

// clang-format off
#define LW_PAYLOAD_TYPES(X)                                                                              \
  X(Bits) X(Index) X(Axis) X(Immediate) X(LaneTable) X(RegisterCode) X(FunctionId) X(GlobalId)           \
  X(StackSlotId) X(AssemblyId) X(AddressSpace) X(IntPredicate) X(FloatPredicate) X(LoopHint) X(Accuracy) \
  X(LaneExchange) X(Access) X(ResourceAccess) X(Request) X(Convention)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the members are the types' names
enum class PayloadKind : uint8_t {
  None,
#define LW_MEMBER(T) T,
  LW_PAYLOAD_TYPES(LW_MEMBER)
#undef LW_MEMBER
};

template <typename T>
inline constexpr PayloadKind kPayloadKind = PayloadKind::None;
#define LW_KIND(T) \
  template <>      \
  inline constexpr PayloadKind kPayloadKind<T> = PayloadKind::T;
LW_PAYLOAD_TYPES(LW_KIND)
#undef LW_KIND
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

template <typename T>
concept PayloadType = kPayloadKind<T> != PayloadKind::None;

/// Nothing, or a value of one of the types above. No other type converts to it, not even an integer, and
/// reading it as the wrong type fails an assertion.
class alignas(uint64_t) Payload {
 public:
  /// The largest type has 12 bytes. If one outgrows this, raising it by 8 is all that is needed.
  static constexpr size_t kMaxBytes = 15;

  Payload() = default;

  template <PayloadType T>
  Payload(const T& value) : kind_(kPayloadKind<T>) {
    static_assert(sizeof(T) <= kMaxBytes);
    static_assert(std::has_unique_object_representations_v<T>,
                  "payloads are compared as bytes, so none may have padding");
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }

  PayloadKind kind() const { return kind_; }

  template <PayloadType T>
  bool is() const {
    return kind_ == kPayloadKind<T>;
  }

  template <PayloadType T>
  T as() const {
    LW_ASSERT(is<T>());
    std::array<std::byte, sizeof(T)> bytes;
    std::memcpy(bytes.data(), bytes_.data(), sizeof(T));
    return std::bit_cast<T>(bytes);
  }

  /// The integer that a `Bits`, an `Index` or the like holds.
  template <PayloadType T>
  std::underlying_type_t<T> number() const {
    return static_cast<std::underlying_type_t<T>>(as<T>());
  }

  /// Calls `change` with a reference to the value.
  template <PayloadType T, typename Change>
  void update(Change change) {
    T value = as<T>();
    change(value);
    *this = value;
  }

  /// Equal for equal payloads. The first eight bytes tell enough of them apart.
  uint64_t hash() const {
    uint64_t first = 0;
    std::memcpy(&first, bytes_.data(), sizeof(first));
    return first;
  }

  bool operator==(const Payload& other) const { return std::memcmp(this, &other, sizeof(Payload)) == 0; }

 private:
  std::array<std::byte, kMaxBytes> bytes_{};
  PayloadKind kind_ = PayloadKind::None;
};
static_assert(std::has_unique_object_representations_v<Payload>);

/// Calls `visit(std::type_identity<T>())` with the type of a kind, unless that is `None`.
template <typename Visit>
void visit_type(PayloadKind kind, Visit visit) {
  switch (kind) {
    case PayloadKind::None: return;
#define LW_CASE(T) \
  case PayloadKind::T: return visit(std::type_identity<T>());
      LW_PAYLOAD_TYPES(LW_CASE)
#undef LW_CASE
  }
}

}  // namespace lanewise::ir
