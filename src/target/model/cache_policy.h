#pragma once

// The `cachepolicy` argument of LLVM's buffer and image intrinsics (IntrinsicsAMDGPU.td). Its low bits are
// the instruction's cache bits, so their meaning depends on the processor.

#include <cstdint>

namespace lanewise::model {

inline constexpr uint32_t kPolicyCacheBits = 0x1f;
inline constexpr uint32_t kPolicyVolatile = 1U << 31;

/// In an atomic, with or without temporal hints, the lowest bit asks for the old value.
inline constexpr uint32_t kPolicyReturnsOld = 1;

// Without `Feature::temporal_hints`.
inline constexpr uint32_t kPolicyGlc = 1;
inline constexpr uint32_t kPolicySlc = 2;
inline constexpr uint32_t kPolicyDlc = 4;
inline constexpr uint32_t kPolicyScc = 16;

// With it: a hint, of which a scalar load has only two bits, and then a `CacheScope`.
inline constexpr uint32_t kPolicyHint = 7;
inline constexpr uint32_t kPolicyScalarHint = 3;
inline constexpr unsigned kPolicyScopeShift = 3;

}  // namespace lanewise::model
