#pragma once

// The memory under the program's operator new: one reserved range, handed out in runs of whole units.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lanewise::heap {

/// Arbitrary: a smaller unit needs more tags, and a larger one loses more to rounding.
constexpr size_t kUnit = 1024;

/// Sizes below 8 have a bin each, and larger ones four bins to each doubling, so rounding up wastes under a
/// quarter.
constexpr unsigned bin_of(size_t size) {
  const unsigned shift = std::bit_width(size | 4) - 3;
  return 4 * shift + (size >> shift);
}

constexpr size_t least_size_in(unsigned bin) { return bin < 8 ? bin : size_t{4 + bin % 4} << (bin / 4 - 1); }

/// A segregated-fit allocator with boundary tags. It coalesces adjacent free runs, so that memory is reused
/// at other sizes: the kernel has to clear each new page, which costs more than coalescing does. It is
/// thread-safe, and each call takes constant time.
class Runs {
 public:
  /// Asks for 8 GiB, in huge pages. Under a limit on the address space, the range stays empty.
  void reserve();

  /// Null if the range is used up. Each unit of the run gets the label, unless that is 0.
  void* take(size_t units, uint8_t label = 0);
  /// Frees a run. Labelled runs are never freed.
  void give_back(void* run);

  bool holds(const void* block) const { return unit_of(block) < units_; }
  uint8_t label_of(const void* block) const { return tags_[unit_of(block)].label; }

 private:
  /// The boundary tag of a unit. The first and last units of an unlabelled run hold its length.
  struct Tag {
    uint32_t length : 23;
    uint32_t is_free : 1;
    uint32_t label : 8;
  };
  /// Stands at the start of a free run.
  struct Link {
    Link* next;
    Link** previous;
  };
  static constexpr size_t kMostUnits = (size_t{1} << 23) - 1;  // What `Tag::length` can hold.
  static constexpr unsigned kLists = 128;  // The bins up to that length, in whole words of `has_runs_`.

  size_t unit_of(const void* block) const {
    return (std::bit_cast<uintptr_t>(block) - std::bit_cast<uintptr_t>(first_byte_)) / kUnit;
  }
  void* start_of_run(size_t first) const { return first_byte_ + first * kUnit; }
  void tag(size_t first, size_t length, bool is_free);
  void list(size_t first, size_t length);
  void unlist(size_t first);
  size_t find(size_t units);

  std::byte* first_byte_ = nullptr;
  Tag* tags_ = nullptr;
  size_t units_ = 0;
  size_t top_ = 0;  ///< No unit from here on is in a run.
  std::atomic_flag busy_;
  std::array<Link*, kLists> lists_{};  ///< The free runs, by the bin of their length.
  std::array<uint64_t, kLists / 64> has_runs_{};
};

}  // namespace lanewise::heap
