#include "emulator/access.h"

#include <cstring>

#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// Whether a load that runs past `limit` is one that a compiler may have widened: it cannot reach the next
/// page, and most of it is wanted. Less than a dword may become a dword, and three dwords four.
bool is_widened(u64 address, u64 size, u64 limit) {
  const u64 alignment = std::min(std::bit_floor(size), u64{1} << std::countr_zero(address | 64));
  const u64 end = address + size;
  return address < limit && end <= align_up(limit, alignment) && 2 * end < 2 * align_up(limit, 4) + size;
}

/// The memory that an access must keep to.
struct Extent {
  std::string_view name;
  u64 bytes = 0;
  u64 base = 0;
};

[[gnu::cold]] size_t check_overrun(const Extent& extent, u64 offset, size_t size, bool writes) {
  if (!writes && is_widened(extent.base + offset, size, extent.base + extent.bytes)) {
    return extent.bytes - offset;
  }
  fail("a {} of {} bytes at offset {} is outside {}, which has {} bytes", writes ? "store" : "load", size,
       static_cast<i64>(offset), extent.name, extent.bytes);
}

/// How many of the bytes lie within `extent`.
size_t check_range(const Extent& extent, u64 offset, size_t size, bool writes) {
  return offset <= extent.bytes && size <= extent.bytes - offset
             ? size
             : check_overrun(extent, offset, size, writes);
}

std::span<u8> locate_global(Wave& wave, u64 address, size_t size, bool writes) {
  Region& region = wave.group.memory.region_at(address, writes ? "a store" : "a load");
  const u64 offset = address - region.base;
  if (writes && !region.writable) fail("a store at offset {} of {}, which is read-only", offset, region.name);
  size = check_range({region.name, region.bytes.size(), region.base}, offset, size, writes);
  if (writes) {
    if (region.writers.empty()) region.writers.resize(region.bytes.size() / 4);
    for (u64 dword = divide_up(offset, 4); dword < (offset + size) / 4; ++dword) {
      region.writers[dword] = wave.cache_tag;
    }
  }
  return region.bytes.subspan(offset, size);
}

[[gnu::noinline]] void note_touch(const Wave& wave, Place place, size_t size) {
  wave.group.touches->push_back(
      {place.address, static_cast<u32>(size), place.space, static_cast<u8>(wave.lane.value_or(0))});
}

std::span<u8> locate(Wave& wave, Place place, size_t size, bool writes, bool fills = false) {
  if (wave.group.touches != nullptr) [[unlikely]] {
    note_touch(wave, place, size);
  }
  if (place.space == Space::global) return locate_global(wave, place.address, size, writes);
  if (place.space == Space::local) {
    std::vector<u8>& lds = wave.group.lds;
    size = check_range({"the group's LDS", lds.size()}, place.address, size, writes);
    if (fills) {
      wave.waits.require_lds_idle(place.address, size);
    } else if (wave.target.generation() < Generation::gfx11) {  // Later ones have no loads into LDS.
      wave.waits.require_lds(kSharedAperture + place.address, size);
      wave.waits.note_lds_access(place.address, size, wave.file_address());
    }
    return {lds.data() + place.address, size};
  }
  size =
      check_range({"the lane's scratch", wave.group.allocation.scratch_bytes}, place.address, size, writes);
  std::vector<u8>& scratch = wave.scratch[wave.lane.value_or(0)];
  if (scratch.size() < place.address + size) scratch.resize(align_up(place.address + size, 256), kJunkByte);
  return {scratch.data() + place.address, size};
}

u64 flat_address(Place place) {
  return place.space == Space::local ? kSharedAperture + place.address : place.address;
}

StoredRange stored_range(const Wave& wave, Place place, size_t size, Queue queue) {
  return {flat_address(place), static_cast<u32>(size), static_cast<u16>(wave.index), queue,
          wave.file_address()};
}

/// A barrier orders no memory by itself: a store must have been waited for before it.
void check_settled(const Wave& wave, Place place, size_t size) {
  const std::vector<StoredRange>& ranges = wave.group.unsettled;
  if (ranges.empty() || place.space == Space::scratch) return;
  const u64 begin = flat_address(place);
  auto range = std::ranges::lower_bound(ranges, begin - StoredRange::kMaxBytes, {}, &StoredRange::begin);
  for (; range != ranges.end() && range->begin < begin + size; ++range) {
    if (range->wave == wave.index || range->begin + range->bytes <= begin) continue;
    fail(
        "memory is read before its wait: wave {} stored it at {:#x} and entered the barrier without waiting "
        "for {}",
        range->wave, range->instruction, wave.waits.counter_name(range->queue));
  }
}

}  // namespace

void load(Wave& wave, Place place, std::span<u8> bytes, bool coherent) {
  const std::span<u8> found = locate(wave, place, bytes.size(), false);
  if (!coherent) check_settled(wave, place, found.size());
  std::memcpy(bytes.data(), found.data(), found.size());
  std::ranges::fill(bytes.subspan(found.size()), kJunkByte);
}

void load_through_scalar_cache(Wave& wave, u64 address, std::span<u8> bytes) {
  const size_t alignment = std::min<size_t>(bytes.size(), 4);
  if (address % alignment != 0)
    fail("a scalar load at address {:#x} is not aligned to {} bytes", address, alignment);
  load(wave, {Space::global, address}, bytes);
  const Region& region = wave.group.memory.region_at(address, "a load");
  const u64 first = (address - region.base) / 4,
            end = std::min(first + divide_up(bytes.size(), 4), region.writers.size());
  for (u64 dword = first; dword < end; ++dword) {
    if (region.writers[dword] != wave.cache_tag) continue;
    fail("a scalar load reads offset {} of {}, which this wave has stored to; the scalar cache may be stale",
         4 * dword, region.name);
  }
}

void store(Wave& wave, Place place, std::span<const u8> bytes) {
  std::memcpy(locate(wave, place, bytes.size(), true).data(), bytes.data(), bytes.size());
  const bool local = place.space == Space::local;
  if (wave.group.waves.size() > 1 &&
      (local || (place.space == Space::global && wave.group.allocation.spans_caches))) {
    wave.waits.note_store(stored_range(wave, place, bytes.size(), local ? Queue::lds : wave.waits.stores()));
  }
}

void fill_lds(Wave& wave, u64 address, std::span<const u8> bytes) {
  const Place place{Space::local, address};
  std::memcpy(locate(wave, place, bytes.size(), true, true).data(), bytes.data(), bytes.size());
  wave.waits.note_lds_fill(stored_range(wave, place, bytes.size(), Queue::vector_loads));
}

std::span<u8> locate_atomic(Wave& wave, Place place, unsigned size) {
  if (place.address % size != 0) {
    fail("an atomic at address {:#x} is not aligned to {} bytes", place.address, size);
  }
  if (place.space == Space::local) check_settled(wave, place, size);
  const std::span<u8> bytes = locate(wave, place, size, true);
  if (wave.group.touches != nullptr) wave.group.touches->back().is_atomic = true;
  return bytes;
}

}  // namespace lanewise::emulator
