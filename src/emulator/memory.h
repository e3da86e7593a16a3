#pragma once

// Global memory: the ranges that a dispatch may touch, with nothing mapped between them.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lanewise::emulator {

/// Flat addresses reach LDS and scratch through these two windows of 4 GiB.
constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

/// Fills the memory that nothing has defined.
constexpr uint8_t kJunkByte = 0xdb;

struct Region {
  std::string name;
  uint64_t base = 0;
  std::span<uint8_t> bytes;
  bool writable = false;
  /// For each dword, the `Wave::cache_tag` of its last store; empty until there is one.
  std::vector<uint32_t> writers;
};

class Memory {
 public:
  /// An address with `size` free bytes, far from every other and aligned to 256. A large enough range crosses
  /// a multiple of 4 GiB, so that address arithmetic which drops a carry shows.
  uint64_t reserve(uint64_t size);

  /// Regions must come by rising address, and `bytes` outlive this object.
  void map_at(uint64_t base, std::string name, std::span<uint8_t> bytes, bool writable);
  uint64_t map(std::string name, std::span<uint8_t> bytes, bool writable);

  /// The region that holds this byte. Throws `Error`, calling the access `what`, if there is none.
  Region& region_at(uint64_t address, const char* what) {
    if (address - regions_[recent_].base >= regions_[recent_].bytes.size()) recent_ = search(address, what);
    return regions_[recent_];
  }

 private:
  size_t search(uint64_t address, const char* what) const;

  std::vector<Region> regions_;
  size_t recent_ = 0;
  uint64_t reserved_ = 0;
};

}  // namespace lanewise::emulator
