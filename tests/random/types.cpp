#include "types.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/format.h"

namespace lanewise::random {
namespace {

std::string integer_constant(Dice& dice, unsigned bits) {
  const unsigned width = std::min(bits, 64U);
  const uint64_t power = uint64_t{1} << dice.below(width);
  const uint64_t sign = uint64_t{1} << (width - 1);
  const uint64_t value = dice.among<uint64_t>({dice.below(3), dice.below(70), -uint64_t{dice.below(18)},
                                               power, power - 1, -power, sign - dice.below(2), dice.next(),
                                               dice.next() & (power - 1), random_word(dice)});
  if (bits > 64 && dice.percent(30)) {
    return format_text("u0x{:x}{:016x}", dice.next() >> (128 - std::min(bits, 128U)), value);
  }
  return number(integer(bits), static_cast<int64_t>(value)).name;
}

std::string float_constant(Dice& dice, unsigned bits) {
  if (bits == 16) {
    const unsigned edge =
        dice.among({0, 1, 0x3ff, 0x400, 0x3118, 0x3800, 0x3c00, 0x4000, 0x4400, 0x7bff, 0x7c00});
    return format_text("0xH{:04X}", (dice.percent(60) ? edge : dice.below(0x7c00)) | dice.below(2) << 15);
  }
  const double tiny = bits == 32 ? 0x1p-149 : 0x1p-1074;
  const double huge = bits == 32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
  const double any = std::ldexp(static_cast<double>(dice.next()), static_cast<int>(dice.below(40)) - 80);
  double value = dice.among({0.0, 0.5, 1.0, 2.0, 4.0, 0.15915494309189532, dice.below(100) / 4.0, any, any,
                             dice.among({tiny, huge, HUGE_VAL, 0x1p31, 0x1p32})});
  if (bits == 32) value = static_cast<float>(value);
  return format_text("0x{:016X}", std::bit_cast<uint64_t>(dice.percent(30) ? -value : value));
}

}  // namespace

std::string Type::spelling() const {
  if (aggregate) return format_text("{{ i16, [2 x {}] }}", member());
  if (count != 0) return format_text("<{} x {}>", count, element());
  switch (kind) {
    case Kind::integer: return "i" + std::to_string(bits);
    case Kind::floating: return bits == 16 ? "half" : bits == 32 ? "float" : "double";
    case Kind::pointer:
      return space == Space::flat ? "ptr" : format_text("ptr addrspace({})", static_cast<int>(space));
    default: return "void";
  }
}

Value splat(Type type, const std::string& element) {
  return {type, type.count == 0 ? element : format_text("splat ({} {})", type.element(), element)};
}

Value number(Type type, int64_t value) {
  const unsigned spare = 64 - std::min(type.bits, 64U);
  return splat(type, std::to_string(value << spare >> spare));
}

Value random_constant(Dice& dice, Type type) {
  if (type.aggregate) return {type, "zeroinitializer"};
  if (type.count == 0 || dice.percent(40)) {
    return splat(type, type.is_float() ? float_constant(dice, type.bits) : integer_constant(dice, type.bits));
  }
  std::string elements;
  for (unsigned i = 0; i < type.count; ++i)
    elements += format_text("{}{}", i == 0 ? "<" : ", ", random_constant(dice, type.element()));
  return {type, elements + ">"};
}

uint32_t random_word(Dice& dice) {
  const auto any = static_cast<uint32_t>(dice.next());
  const auto edge = dice.among<uint32_t>({0, 1, 0xffffffff, 0x80000000, 0x7fffffff, 0xffffff, 0xe3170d, 0xc32,
                                          0xffff, 0x8000, 0x7f800000, 0x7ff00000, 0x3c00bc00, 0xff00ff00});
  const uint32_t moderate_float = (any & 0x83ffffff) | 0x40000000;
  return dice.among({any, any, any >> dice.below(32), edge, moderate_float});
}

}  // namespace lanewise::random

fmt::appender fmt::formatter<lanewise::random::Type>::format(const lanewise::random::Type& type,
                                                             format_context& context) const {
  return fmt::format_to(context.out(), "{}", type.spelling());
}

fmt::appender fmt::formatter<lanewise::random::Value>::format(const lanewise::random::Value& value,
                                                              format_context& context) const {
  return fmt::format_to(context.out(), "{} {}", value.type.spelling(), value.name);
}
