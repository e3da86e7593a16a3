#pragma once

// Scratch on processors without architected scratch. The runtime gives each wave a range of global addresses,
// in which the dwords of its lanes are interleaved, and the kernel points a buffer resource or FLAT_SCRATCH
// at it.

#include <array>

#include "emulator/access.h"

namespace lanewise::emulator {

/// What a wave starts with in the SGPRs of these names.
std::array<u32, 4> private_segment_buffer(Target target);
u64 flat_scratch_init(const Allocation& allocation);
u32 scratch_wave_offset(const Wave& wave);

/// Whether a buffer access at this address is meant for scratch.
bool is_scratch_address(u64 address);

/// Where such an address lies in the running lane's scratch. Throws `Error` if it is another lane's or
/// wave's.
MemoryLocation scratch_location(const Wave& wave, u64 address);

/// Throws `Error` unless flat and scratch instructions reach the wave's own scratch.
void check_flat_scratch(const Wave& wave);

}  // namespace lanewise::emulator
