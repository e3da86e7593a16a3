#pragma once

// Resources: the descriptors in SGPRs through which buffer and image instructions reach memory.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

inline constexpr unsigned kBufferResourceDwords = 4;
inline constexpr unsigned kImageResourceDwords = 8;
inline constexpr unsigned kSamplerDwords = 4;

/// A buffer resource's first two dwords hold a 48-bit base address and then the stride. The third is the
/// size, and the fourth the format and the kind of range check.
inline constexpr unsigned kBufferStrideDword = 1;
inline constexpr unsigned kBufferStrideShift = 16;
inline constexpr unsigned kBufferStrideBits = 14;
inline constexpr unsigned kBufferSizeDword = 2;

/// The fourth dword of a resource for raw bytes, whose range check is against the size in bytes.
uint32_t raw_buffer_format(Target target);

/// The fourth dword of a resource through which ADDR64 instructions reach global memory: a data format, which
/// untyped accesses do not use, and bit 24, as LLVM's SIInstrInfo::getDefaultRsrcDataFormat sets them for
/// HSA.
inline constexpr uint32_t kAddr64BufferFormat = 0xf000 | 1 << 24;

}  // namespace lanewise::model
