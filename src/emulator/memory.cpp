#include "emulator/memory.h"

#include <algorithm>

#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// Each reservation lies in the middle of this much address space. The gaps are far wider than a 32-bit
/// offset reaches, so a stray access finds no other buffer, and the fault can name the one that was meant.
constexpr uint64_t kSpacing = uint64_t{1} << 36;

}  // namespace

uint64_t Memory::reserve(uint64_t size) {
  const uint64_t start = ++reserved_ * kSpacing;
  if (size > kSpacing / 2 || start >= kSharedAperture) fail("the launch does not fit the address space");
  return start + kSpacing / 2 - size / 512 * 256;
}

void Memory::map_at(uint64_t base, std::string name, std::span<uint8_t> bytes, bool writable) {
  LW_ASSERT(regions_.empty() || regions_.back().base <= base);
  regions_.push_back({.name = std::move(name), .base = base, .bytes = bytes, .writable = writable});
}

uint64_t Memory::map(std::string name, std::span<uint8_t> bytes, bool writable) {
  const uint64_t base = reserve(bytes.size());
  map_at(base, std::move(name), bytes, writable);
  return base;
}

size_t Memory::search(uint64_t address, const char* what) const {
  auto nearest = std::ranges::upper_bound(regions_, address, {}, &Region::base);
  const auto is_near = [&](const Region& region) { return region.base / kSpacing == address / kSpacing; };
  if (nearest != regions_.begin() && is_near(nearest[-1])) --nearest;
  if (nearest == regions_.end() || !is_near(*nearest)) {
    fail("{} at address {:#x} is outside every buffer", what, address);
  }
  if (address - nearest->base < nearest->bytes.size()) return nearest - regions_.begin();
  fail("{} at address {:#x} is outside every buffer: offset {} of {}, which has {} bytes", what, address,
       static_cast<int64_t>(address - nearest->base), nearest->name, nearest->bytes.size());
}

}  // namespace lanewise::emulator
