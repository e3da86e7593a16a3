#pragma once

// Bits of the mask that v_cmp_class takes. llvm.is.fpclass numbers them alike.

#include <cstdint>

namespace lanewise::model {

inline constexpr uint32_t kClassMinusInfinity = 1 << 2;
inline constexpr uint32_t kClassMinusZero = 1 << 5;
inline constexpr uint32_t kClassPlusZero = 1 << 6;
inline constexpr uint32_t kClassPlusInfinity = 1 << 9;

inline constexpr uint32_t kClassZeros = kClassMinusZero | kClassPlusZero;
inline constexpr uint32_t kClassInfinities = kClassMinusInfinity | kClassPlusInfinity;

}  // namespace lanewise::model
