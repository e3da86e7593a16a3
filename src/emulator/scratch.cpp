#include "emulator/scratch.h"

#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// The addresses of scratch, below every buffer. `kBase` is just under a multiple of 4 GiB, so adding any
/// wave's offset carries into the upper dword, and code that drops the carry faults.
constexpr u64 kWindow = u64{8} << 32, kWindowBytes = u64{2} << 32;
constexpr u32 kWaveAlignment = 1024;
constexpr u64 kBase = kWindow + kWindowBytes / 2 - kWaveAlignment;

/// Before gfx9, flat scratch is an offset from a base that the kernel cannot see. Any nonzero one will do
/// here.
constexpr u32 kOffsetFromHiddenBase = 0x10000;

u32 wave_bytes(const Allocation& allocation) {
  return align_up(u64{allocation.scratch_bytes} * allocation.target.wave_size, kWaveAlignment);
}

}  // namespace

std::array<u32, 4> private_segment_buffer(Target target) {
  constexpr u32 kSwizzles = 1U << 31, kPlainSelectors = 0xfac, kAddsLane = 1 << 23;
  constexpr u32 kDwordElements = 1 << 19, kOldDwordFormat = 0x24 << 12, kDwordFormat = 20 << 12;
  constexpr u32 kResourceLevel = 1 << 24, kChecksOnlyEmptiness = 2 << 28;
  u32 flags = kPlainSelectors | kAddsLane | (target.wave_size == 64 ? 3 : 2) << 21;
  switch (target.generation()) {
    case Generation::gfx7:
    case Generation::gfx8: flags |= kDwordElements | kOldDwordFormat; break;
    case Generation::gfx9: flags |= kOldDwordFormat; break;
    case Generation::gfx10:
    case Generation::gfx11:
    case Generation::gfx12: flags |= kDwordFormat | kResourceLevel | kChecksOnlyEmptiness; break;
  }
  return {static_cast<u32>(kBase), static_cast<u32>(kBase >> 32) | kSwizzles, UINT32_MAX, flags};
}

u64 flat_scratch_init(const Allocation& allocation) {
  if (behavior_of(allocation.target).flat_scratch_is_address) return kBase;
  return kOffsetFromHiddenBase | align_up(allocation.scratch_bytes, 4) << 32;
}

u32 scratch_wave_offset(const Wave& wave) {
  return kWaveAlignment + wave.index * wave_bytes(wave.group.allocation);
}

bool is_scratch_address(u64 address) { return address - kWindow < kWindowBytes; }

MemoryLocation scratch_location(const Wave& wave, u64 address) {
  const u64 offset = address - kBase - scratch_wave_offset(wave);
  if (static_cast<i64>(offset) < 0) {
    fail("a scratch access lies {} bytes below the wave's scratch", -static_cast<i64>(offset));
  }
  const u64 dword = offset / 4;
  if (dword % wave.size != wave.lane) {
    fail("a scratch access reaches the bytes of lane {}: scalar offsets count the bytes of the whole wave",
         dword % wave.size);
  }
  return {Space::scratch, dword / wave.size * 4 + offset % 4};
}

void check_flat_scratch(const Wave& wave) {
  if (wave.target.has(Feature::architected_scratch)) return;
  const u64 given = flat_scratch_init(wave.group.allocation), sum = given + scratch_wave_offset(wave);
  // Before gfx9 the register holds a lane's size, then the wave's offset in units of 256 bytes.
  const u64 wanted =
      wave.behavior.flat_scratch_is_address ? sum : given >> 32 | u64{static_cast<u32>(sum) >> 8} << 32;
  if (wave.flat_scratch() != wanted) {
    fail("flat scratch is not set up: it holds {:#x}, not {:#x}", wave.flat_scratch(), wanted);
  }
}

}  // namespace lanewise::emulator
