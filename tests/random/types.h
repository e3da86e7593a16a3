#pragma once

#include <fmt/core.h>

#include <string>

#include "dice.h"

namespace lanewise::random {

enum class Space : uint8_t { flat = 0, global = 1, local = 3, constant = 4, scratch = 5 };

struct Type {
  enum class Kind : uint8_t { none, integer, floating, pointer };

  Kind kind = Kind::none;
  unsigned bits = 0;       ///< Of one element.
  unsigned count = 0;      ///< Of a vector's elements; 0 for a scalar.
  bool aggregate = false;  ///< `{ i16, [2 x T] }`, where the other members describe T.
  Space space = Space::flat;
  bool shared = false;  ///< A pointer to what all work-items read, and none writes.

  bool operator==(const Type&) const = default;
  bool is_integer() const { return kind == Kind::integer && !aggregate; }
  bool is_float() const { return kind == Kind::floating && !aggregate; }
  bool is_number() const { return is_integer() || is_float(); }
  bool is_pointer() const { return kind == Kind::pointer; }
  unsigned total_bits() const { return bits * (count == 0 ? 1 : count); }
  Type with_count(unsigned elements) const { return {kind, bits, elements}; }
  Type element() const { return with_count(0); }
  Type member() const { return with_count(count); }
  /// As many integers of this width.
  Type integers(unsigned width) const { return {Kind::integer, width, count}; }
  std::string spelling() const;
};

constexpr Type integer(unsigned bits) { return {Type::Kind::integer, bits}; }
constexpr Type floating(unsigned bits) { return {Type::Kind::floating, bits}; }
constexpr Type pointer(Space space, bool shared = false) {
  return {.kind = Type::Kind::pointer, .space = space, .shared = shared};
}
constexpr Type kBool = integer(1);
constexpr Type kWord = integer(32);

/// An operand. It is formatted with its type before it.
struct Value {
  Type type;
  std::string name;
};

/// A constant with `element` in every element.
Value splat(Type type, const std::string& element);
/// An integer constant, wrapped to the type's width.
Value number(Type type, int64_t value);
/// Often an edge value. Never a NaN.
Value random_constant(Dice& dice, Type type);
/// Bits that make edge values when read as integers or floats.
uint32_t random_word(Dice& dice);

}  // namespace lanewise::random

template <>
struct fmt::formatter<lanewise::random::Type> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  appender format(const lanewise::random::Type& type, format_context& context) const;
};

template <>
struct fmt::formatter<lanewise::random::Value> : formatter<lanewise::random::Type> {
  appender format(const lanewise::random::Value& value, format_context& context) const;
};
