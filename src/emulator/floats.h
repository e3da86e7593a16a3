#pragma once

// The float state of a wave, and the 16-bit formats that the host lacks.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace lanewise::emulator {

/// In the order of the mode register's fields.
enum class Rounding : uint8_t { nearest_even, up, down, toward_zero };

/// The MODE hardware register. f32 has one rounding and denormal field; f16 and f64 share the other.
struct Mode {
  static constexpr unsigned kDx10Clamp = 8, kIeee = 9, kHalfOverflow = 23, kIndexing = 27;

  uint32_t bits = 0;
  /// Without the IEEE and DX10 clamp bits, a clamp turns NaN into 0 and every NaN is quiet to min and max.
  bool has_ieee_bits = true;

  Rounding rounding(bool f32) const { return static_cast<Rounding>(bits >> (f32 ? 0 : 2) & 3); }
  bool flushes_inputs(bool f32) const { return !has(f32 ? 4 : 6); }
  bool flushes_results(bool f32) const { return !has(f32 ? 5 : 7); }
  bool clamps_nan() const { return !has_ieee_bits || has(kDx10Clamp); }
  bool ieee() const { return has_ieee_bits && has(kIeee); }
  bool saturates_halves() const { return has(kHalfOverflow); }
  bool has(unsigned bit) const { return (bits >> bit & 1) != 0; }
};

/// Makes the host round this way for as long as it lives.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding) : changed_(rounding != Rounding::nearest_even) {
    if (changed_) set(rounding);
  }
  ~HostRounding() {
    if (changed_) set(Rounding::nearest_even);
  }
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;

 private:
  static void set(Rounding rounding);

  bool changed_;
};

/// Exact, and keeps a NaN's payload and whether it signals.
double half_to_double(uint16_t bits);
uint16_t double_to_half(double value, Rounding rounding = Rounding::nearest_even);

inline float bfloat_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }
uint16_t float_to_bfloat(float value);

/// To the nearest integer, ties to even, whatever the host's rounding.
double round_even(double value);

/// A denormal float of `width` bits becomes a zero of the same sign.
inline uint64_t flush_denormal(uint64_t bits, unsigned width) {
  const uint64_t exponent = width == 16 ? 0x7c00 : width == 32 ? 0x7f800000 : uint64_t{0x7ff} << 52;
  return (bits & exponent) != 0 ? bits : bits & uint64_t{1} << (width - 1);
}

inline uint16_t flush_bfloat(uint16_t bits) { return flush_denormal(uint32_t{bits} << 16, 32) >> 16; }

/// Dot and matrix products round to f32, and then drop its low half.
inline uint16_t truncate_to_bfloat(float value) { return std::bit_cast<uint32_t>(value) >> 16; }

/// What the clamp modifier does to a float.
template <typename T>
T clamp_to_unit(T value, Mode mode) {
  if (std::isnan(value) && !mode.clamps_nan()) return value;
  return value > 0 ? std::min<T>(value, 1) : 0;
}

/// Toward zero, saturating; NaN gives 0.
template <typename Integer>
Integer to_integer(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= Limits::min()) return Limits::min();
  return value >= Limits::max() ? Limits::max() : static_cast<Integer>(value);
}

}  // namespace lanewise::emulator
