#pragma once

#include <cstdint>

namespace lanewise {

/// The low `count` bits set, for a count from 0 to 64.
constexpr uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// The low `bits` bits of `value` as a signed number, for 1 to 64 bits.
constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

constexpr bool fits_signed(int64_t value, unsigned bits) {
  return sign_extend(static_cast<uint64_t>(value), bits) == value;
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return divide_up(value, alignment) * alignment;
}

}  // namespace lanewise
