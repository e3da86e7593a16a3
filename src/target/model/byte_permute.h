#pragma once

// The selector of v_perm_b32, which has one byte for each byte of the result (AMD's ISA guides, V_PERM_B32).

#include <cstdint>

namespace lanewise::model {

// What one byte of the selector chooses.
inline constexpr unsigned kPermSecondSource = 0;  ///< 0 to 3: a byte of the second source.
inline constexpr unsigned kPermFirstSource = 4;   ///< 4 to 7: a byte of the first.
inline constexpr unsigned kPermFirstSign = 8;     ///< 8 to 11: the sign of byte 1, 3, 5 or 7, eight times.
inline constexpr unsigned kPermZero = 12;         ///< 0. Anything higher gives 0xff.

/// The choices are for the result's bytes from the lowest.
constexpr uint32_t perm_selector(unsigned byte0, unsigned byte1, unsigned byte2, unsigned byte3) {
  return byte0 | byte1 << 8 | byte2 << 16 | byte3 << 24;
}

/// Packs a half of the second source into the low half of the result, and one of the first into the high
/// half.
constexpr uint32_t perm_halves(bool upper_of_second, bool upper_of_first) {
  const unsigned low = kPermSecondSource + (upper_of_second ? 2 : 0);
  const unsigned high = kPermFirstSource + (upper_of_first ? 2 : 0);
  return perm_selector(low, low + 1, high, high + 1);
}

inline constexpr uint32_t kPermUnchanged = perm_selector(0, 1, 2, 3);  ///< The second source.
inline constexpr uint32_t kPermReversed = perm_selector(3, 2, 1, 0);   ///< Its bytes in reverse.
inline constexpr uint32_t kPermLowHalves = perm_halves(false, false);
inline constexpr uint32_t kPermLowBytes =
    perm_selector(kPermSecondSource, kPermFirstSource, kPermZero, kPermZero);

}  // namespace lanewise::model
