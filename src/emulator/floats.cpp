#include "emulator/floats.h"

#include <algorithm>
#include <array>
#include <cfenv>

#include "support/bits.h"

namespace lanewise::emulator {
namespace {

constexpr unsigned kExtraFractionBits = 52 - 10;
constexpr uint16_t kHalfInfinity = 0x7c00;

}  // namespace

void HostRounding::set(Rounding rounding) {
  constexpr std::array kHostModes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(kHostModes[static_cast<size_t>(rounding)]);
}

double half_to_double(uint16_t bits) {
  const uint64_t sign = static_cast<uint64_t>(bits >> 15) << 63;
  const uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
  if (exponent == 0) return std::bit_cast<double>(sign | std::bit_cast<uint64_t>((bits & 1023) * 0x1p-24));
  const uint64_t wide_exponent = exponent == 31 ? 2047 : exponent + 1023 - 15;
  return std::bit_cast<double>(sign | wide_exponent << 52 | fraction << kExtraFractionBits);
}

uint16_t double_to_half(double value, Rounding rounding) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint16_t sign = bits >> 48 & 0x8000;
  const int exponent = static_cast<int>(bits >> 52 & 2047) - 1023 + 15;
  const uint64_t fraction = bits & low_bits(52);
  if (bits << 1 == 0) return sign;
  if (exponent == 2047 - 1023 + 15) {
    const uint64_t payload = fraction >> kExtraFractionBits;
    return sign | kHalfInfinity | (fraction != 0 && payload == 0 ? 0x200 : payload);
  }
  const bool nearest = rounding == Rounding::nearest_even;
  const bool away = rounding == (sign != 0 ? Rounding::down : Rounding::up);
  if (exponent >= 31) return sign | (nearest || away ? kHalfInfinity : kHalfInfinity - 1);

  const unsigned dropped = std::min<unsigned>(kExtraFractionBits + std::max(1 - exponent, 0), 60);
  const uint64_t significand = fraction | uint64_t{1} << 52;
  const uint64_t kept = significand >> dropped, rest = significand & low_bits(dropped);
  const bool up = nearest ? rest + (kept & 1) > uint64_t{1} << (dropped - 1) : away && rest != 0;
  // The leading bit of `kept`, and a carry out of it, add to the exponent field.
  return sign | ((std::max(exponent - 1, 0) << 10) + kept + (up ? 1 : 0));
}

uint16_t float_to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

double round_even(double value) {
  const bool tie = std::abs(value - std::trunc(value)) == 0.5;
  return tie ? 2 * std::round(value / 2) : std::round(value);
}

}  // namespace lanewise::emulator
