#pragma once

// Operands and immediates that hold several fields (AMD's ISA guides, under each instruction).

#include <cstdint>

namespace lanewise::model {

/// The second source of s_bfe_u32 and s_bfe_i32.
constexpr uint32_t scalar_bit_field(unsigned offset, unsigned width) { return offset | width << 16; }

/// The immediate of a two-address LDS instruction. Both offsets count elements.
constexpr int32_t lds_offset_pair(int32_t first, int32_t second) { return first | second << 8; }

/// MODE.FP_DENORM, as s_denorm_mode takes it. Each pair of bits keeps denormal operands and results.
constexpr int32_t denormal_mode(bool keeps_f32, bool keeps_f16_f64) {
  return (keeps_f32 ? 0b11 : 0) | (keeps_f16_f64 ? 0b1100 : 0);
}

/// The number by which s_barrier_signal and s_barrier_wait name the work-group's own barrier.
inline constexpr int32_t kWorkGroupBarrier = -1;

/// What the seven bits of a typed buffer instruction's format can name.
inline constexpr unsigned kBufferFormatCount = 128;

/// The offset dword of an image sample has a signed field of this many bits in a byte for each axis.
inline constexpr unsigned kTexelOffsetBits = 6;

/// In the op_sel of a scaled conversion: the result's upper half.
inline constexpr uint32_t kOpSelHighResult = 8;

}  // namespace lanewise::model
