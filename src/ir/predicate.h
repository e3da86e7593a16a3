#pragma once

// What a comparison asks.

#include <cstdint>

#include "support/unordered_enum.h"

namespace lanewise::ir {

enum class IntPredicate : uint8_t { eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge };
LW_UNORDERED_ENUM(IntPredicate);

constexpr bool is_equality(IntPredicate predicate) {
  return predicate == IntPredicate::eq || predicate == IntPredicate::ne;
}

/// The same comparison of unsigned numbers.
constexpr IntPredicate as_unsigned(IntPredicate predicate) {
  using enum IntPredicate;
  switch (predicate) {
    case slt: return ult;
    case sle: return ule;
    case sgt: return ugt;
    case sge: return uge;
    default: return predicate;
  }
}

constexpr bool is_signed(IntPredicate predicate) { return as_unsigned(predicate) != predicate; }

/// The predicate that holds when this one does not.
constexpr IntPredicate negated(IntPredicate predicate) {
  using enum IntPredicate;
  switch (predicate) {
    case eq: return ne;
    case ne: return eq;
    case ult: return uge;
    case ule: return ugt;
    case ugt: return ule;
    case uge: return ult;
    case slt: return sge;
    case sle: return sgt;
    case sgt: return sle;
    case sge: return slt;
  }
  __builtin_unreachable();
}

/// The predicate that gives the same result for exchanged operands.
constexpr IntPredicate swapped(IntPredicate predicate) {
  using enum IntPredicate;
  switch (predicate) {
    case ult: return ugt;
    case ule: return uge;
    case ugt: return ult;
    case uge: return ule;
    case slt: return sgt;
    case sle: return sge;
    case sgt: return slt;
    case sge: return sle;
    default: return predicate;
  }
}

/// A set with one bit for each outcome that gives true: 1 less, 2 equal, 4 greater, 8 unordered.
enum class FloatPredicate : uint8_t {
  never = 0,
  olt = 1,
  oeq = 2,
  ole = 3,
  ogt = 4,
  one = 5,
  oge = 6,
  ord = 7,
  uno = 8,
  ult = 9,
  ueq = 10,
  ule = 11,
  ugt = 12,
  une = 13,
  uge = 14,
  always = 15,
};
LW_UNORDERED_ENUM(FloatPredicate);

constexpr unsigned outcomes_of(FloatPredicate predicate) { return static_cast<unsigned>(predicate); }

constexpr FloatPredicate negated(FloatPredicate predicate) {
  return static_cast<FloatPredicate>(outcomes_of(predicate) ^ outcomes_of(FloatPredicate::always));
}

}  // namespace lanewise::ir
