// Finding operands, and turning a value of any type into any other.

#include <algorithm>
#include <bit>

#include "builder.h"
#include "support/format.h"

namespace lanewise::random {

std::optional<Value> Builder::find_pointer(bool writable) {
  return find([&](Type type) { return type.is_pointer() && !(writable && type.shared); });
}

Type Builder::carried_type() {
  if (dice_.percent(recipe_.memory_percent / 2)) {
    if (const std::optional<Value> window = find_pointer(false)) return window->type;
  }
  return dice_.percent(15) ? kBool : any_type();
}

Value Builder::pick(Type type) {
  return !type.is_pointer() && dice_.percent(18) ? random_constant(dice_, type) : pick_variable(type);
}

Value Builder::pick_variable(Type type) {
  if (type.is_pointer() || dice_.percent(88)) {
    if (std::optional<Value> value = find([&](Type other) { return other == type; })) return *value;
  }
  if (type.is_pointer()) {
    uniform = false;
    return pick_variable(type);
  }
  const std::optional<Value> source = find([](Type other) { return !other.is_pointer(); });
  return source ? convert(*source, type) : random_constant(dice_, type);
}

Value Builder::condition() {
  if (dice_.percent(30)) return pick_variable(kBool);
  if (dice_.percent(50)) return comparison(number_type().element());
  const Value bit = binary("and", pick_variable(kWord), number(kWord, dice_.among({1, 2, 3, 4, 8, 32})));
  return compare(dice_.among({"eq", "ne"}), bit, number(kWord, 0));
}

Value Builder::bounded(Type type, unsigned limit) {
  if (limit == 1 || dice_.percent(45)) return number(type, dice_.below(limit));
  if (!std::has_single_bit(limit) && type.bits <= 32 && dice_.percent(30))
    return binary("urem", pick_variable(type), number(type, limit));
  return binary("and", pick_variable(type), number(type, std::bit_floor(limit) - 1));
}

/// Which NaN an operation gives is not specified, so its bits must not be seen.
Value Builder::without_nan_bits(const Value& value) {
  if (!value.type.is_float()) return value;
  const Value quiet = splat(value.type, value.type.bits == 16 ? "0xH7E00" : "0x7FF8000000000000");
  return select(compare("uno", value, value), quiet, value);
}

Value Builder::as_integer(const Value& value) {
  return cast("bitcast", without_nan_bits(value), integer(value.type.total_bits()));
}

Value Builder::digest(const Value& value) {
  const Type type = value.type;
  if (type.is_pointer()) {
    const Value place = offset(value, number(kWord, 4 * dice_.below(recipe_.window / 4)));
    return emit(kWord, "load i32, {}, align 4", place);
  }
  if (type.aggregate) {
    Value sum = resize(emit(integer(16), "extractvalue {}, 0", value), 32);
    for (unsigned i = 0; i < 2; ++i)
      sum = binary("sub", digest(emit(type.member(), "extractvalue {}, 1, {}", value, i)), sum);
    return sum;
  }
  if (type.count != 0 && type.bits > 1 && (type.total_bits() > 64 || !std::has_single_bit(type.bits))) {
    const Value clean = cast("bitcast", without_nan_bits(value), type.integers(type.bits));
    Value sum = number(kWord, 0);
    for (unsigned i = 0; i < type.count; ++i) {
      const Value element = emit(integer(type.bits), "extractelement {}, i32 {}", clean, i);
      sum = binary(i % 2 == 0 ? "sub" : "xor", digest(element), sum);
    }
    return sum;
  }
  const Value bits = as_integer(value);
  Value sum = resize(bits, 32, dice_.percent(30));
  for (unsigned low = 32; low < bits.type.bits; low += 32)
    sum = binary("sub", resize(binary("lshr", bits, number(bits.type, low)), 32), sum);
  return sum;
}

Value Builder::float_to_integer(const Value& value, Type type) {
  const bool is_signed = dice_.percent(50);
  if (type.bits < 8 || dice_.percent(40))
    return intrinsic(type, is_signed ? "fptosi.sat" : "fptoui.sat", {value});
  const Value size = intrinsic(value.type, "fabs", {value});
  const uint64_t exponent =
      1023 + std::min(type.bits - (is_signed ? 1 : 0), value.type.bits == 16 ? 15U : 64U);
  const Value fits = compare("olt", size, splat(value.type, format_text("0x{:X}", exponent << 52)));
  return cast(is_signed ? "fptosi" : "fptoui",
              select(fits, is_signed ? value : size, splat(value.type, "1.0")), type);
}

Value Builder::convert_elements(const Value& value, Type type) {
  const Type from = value.type;
  if (from.is_integer() && type.is_integer()) return resize(value, type.bits, dice_.percent(50));
  if (from.is_float() && type.is_float())
    return cast(type.bits < from.bits ? "fptrunc" : "fpext", value, type);
  if (from.is_integer()) {
    return cast(dice_.among({"sitofp", "uitofp"}), resize(value, std::min(from.bits, 64U)), type);
  }
  return resize(float_to_integer(value, type.integers(std::clamp(type.bits, 2U, 64U))), type.bits, true);
}

Value Builder::element_index(Type vector) {
  return bounded(integer(dice_.among({32, 32, 64})), vector.count);
}

/// A vector or an aggregate, from its parts.
Value Builder::assemble(Type type) {
  Value whole{type, "poison"};
  if (type.aggregate) {
    whole = emit(type, "insertvalue {}, {}, 0", whole, pick(integer(16)));
    for (unsigned i = 0; i < 2; ++i)
      whole = emit(type, "insertvalue {}, {}, 1, {}", whole, pick(type.member()), i);
    return whole;
  }
  if (type.count > 4) whole = random_constant(dice_, type);
  for (unsigned i = 0; i < type.count; i += 1 + type.count / 5)
    whole = emit(type, "insertelement {}, {}, i32 {}", whole, pick(type.element()), i);
  return whole;
}

Value Builder::convert(const Value& value, Type type) {
  const Type from = value.type;
  if (from == type) return value;
  if (type.aggregate) return assemble(type);
  if (from.aggregate)
    return convert(emit(from.member(), "extractvalue {}, 1, {}", value, dice_.below(2)), type);
  if (from.total_bits() == type.total_bits() && dice_.percent(60))
    return cast("bitcast", without_nan_bits(value), type);
  if (from.count == type.count) return convert_elements(value, type);
  if (from.count == 0) return assemble(type);
  if (type.count != 0) {
    std::string mask;
    for (unsigned i = 0; i < type.count; ++i)
      mask += format_text("{}i32 {}", i == 0 ? "" : ", ", dice_.below(from.count));
    return convert(emit(from.with_count(type.count), "shufflevector {}, {} poison, <{} x i32> <{}>", value,
                        from, type.count, mask),
                   type);
  }
  if (from.is_integer() && dice_.percent(15)) {
    const char* name = dice_.among({"add", "and", "or", "xor", "smin", "umax"});
    return convert(intrinsic(from.element(), format_text("vector.reduce.{}", name), {value}), type);
  }
  const Value index = dice_.percent(50) ? number(kWord, dice_.below(from.count)) : element_index(from);
  return convert(emit(from.element(), "extractelement {}, {}", value, index), type);
}

}  // namespace lanewise::random
