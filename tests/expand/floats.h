#pragma once

// Floats of any width as bits, and as the doubles that hold them exactly.

#include <bit>
#include <cmath>

#include "ir/op.h"

namespace lanewise::test {

inline double decode(ir::Type type, uint64_t bits) {
  if (type == ir::Type::b16) return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  if (type == ir::Type::b32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

/// Rounds once, to nearest even.
inline uint64_t encode(ir::Type type, long double number) {
  if (type == ir::Type::b16) return std::bit_cast<uint16_t>(static_cast<_Float16>(number));
  if (type == ir::Type::b32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return std::bit_cast<uint64_t>(static_cast<double>(number));
}

inline int fraction_bits(ir::Type type) {
  return type == ir::Type::b16 ? 10 : type == ir::Type::b32 ? 23 : 52;
}
inline int least_exponent(ir::Type type) {
  return type == ir::Type::b16 ? -14 : type == ir::Type::b32 ? -126 : -1022;
}
inline uint64_t sign_bit(ir::Type type) { return uint64_t{1} << (ir::bits_of(type) - 1); }

inline uint64_t flush(ir::Type type, uint64_t bits) {
  return (bits & ~sign_bit(type)) >> fraction_bits(type) == 0 ? bits & sign_bit(type) : bits;
}

}  // namespace lanewise::test
