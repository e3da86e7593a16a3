#pragma once

// What AMDGPU adds to <elf.h>, as AMDGPUUsage gives it.

#include <elf.h>

#include <bit>
#include <cstdint>
#include <string_view>

namespace lanewise::object::elf {

static_assert(std::endian::native == std::endian::little, "ELF structures are copied as they lie in memory");

inline constexpr uint8_t kOsAbiHsa = 64;

// The fields of e_flags. A setting is 0 if the processor lacks it, and otherwise one more than its `Setting`.
inline constexpr uint32_t kMachineMask = 0xff;
inline constexpr unsigned kXnackShift = 8;
inline constexpr unsigned kSrameccShift = 10;
inline constexpr unsigned kGenericVersionShift = 24;

/// The code object version is this much more than EI_ABIVERSION.
inline constexpr unsigned kVersionBias = 2;

inline constexpr uint32_t kMetadataNote = 32;
inline constexpr std::string_view kNoteOwner{"AMDGPU\0", 7};

inline constexpr uint32_t kRelocationNone = 0;
inline constexpr uint32_t kRelocationAbs32Lo = 1;
inline constexpr uint32_t kRelocationAbs32Hi = 2;
inline constexpr uint32_t kRelocationAbs64 = 3;
inline constexpr uint32_t kRelocationRel64 = 5;
inline constexpr uint32_t kRelocationAbs32 = 6;
inline constexpr uint32_t kRelocationRel32Lo = 10;
inline constexpr uint32_t kRelocationRel32Hi = 11;
inline constexpr uint32_t kRelocationRelative64 = 13;

/// No segment starts beyond this or is larger, so sums of addresses and sizes do not overflow.
inline constexpr uint64_t kAddressLimit = uint64_t{1} << 40;

}  // namespace lanewise::object::elf
