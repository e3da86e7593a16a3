#pragma once

// One lane's access to memory, with every check that applies to it. Each function throws `Error` on a fault.

#include <span>

#include "emulator/wave.h"
#include "isa/inst.h"

namespace lanewise::emulator {

/// An address in global memory, or an offset into the group's LDS or the lane's scratch.
struct MemoryLocation {
  Space space = Space::global;
  u64 address = 0;

  MemoryLocation operator+(u64 bytes) const { return {space, address + bytes}; }
};

inline bool is_coherent(const isa::Modifiers& modifiers) {
  return modifiers.glc || modifiers.scc || modifiers.scope != isa::CacheScope::cu;
}

/// For an atomic outside LDS.
inline bool returns_old_value(const isa::Modifiers& modifiers) {
  return modifiers.glc || (modifiers.th & 1) != 0;
}

/// A `coherent` load may race with other waves' stores by design.
void load(Wave& wave, MemoryLocation location, std::span<u8> bytes, bool coherent = false);
void load_through_scalar_cache(Wave& wave, u64 address, std::span<u8> bytes);
void store(Wave& wave, MemoryLocation location, std::span<const u8> bytes);

/// Stores what a load into LDS has fetched, which is pending until that load is waited for.
void fill_lds(Wave& wave, u64 address, std::span<const u8> bytes);

/// The bytes that an atomic updates.
std::span<u8> locate_atomic(Wave& wave, MemoryLocation location, unsigned size);

template <typename Words>
std::span<u8> bytes_of(Words& words, size_t count) {
  return {reinterpret_cast<u8*>(words.data()), count};
}

}  // namespace lanewise::emulator
