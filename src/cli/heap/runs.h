#pragma once

// The memory under the program's operator new: one reserved range, dealt out in runs of whole units.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lanewise::heap {

constexpr size_t kUnit = 1024;

/// Sizes from 0 in order, four for each doubling from 8 on.
constexpr unsigned step_of(size_t size) {
  const unsigned shift = std::bit_width(size | 4) - 3;
  return 4 * shift + (size >> shift);
}

/// The least size of a step.
constexpr size_t start_of(unsigned step) { return step < 8 ? step : size_t{4 + step % 4} << (step / 4 - 1); }

/// Free runs that touch become one, so memory serves blocks of any size in turn. Each page that is new to the
/// process has to be cleared, which costs more than this does. Any thread may call.
/// Costs: constant for each call.
class Runs {
 public:
  /// Asks for 8 GiB, in huge pages. Under a limit on the address space, the range stays empty.
  void reserve();

  /// Null if the range is used up. Each unit of the run gets the label, unless that is 0.
  void* take(size_t units, uint8_t label = 0);
  /// Of a run without a label.
  void give_back(void* run);

  bool holds(const void* block) const { return unit_of(block) < units_; }
  uint8_t label_of(const void* block) const { return tags_[unit_of(block)].label; }

 private:
  /// The first and last units of a run without a label have its length.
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
  static constexpr size_t kMostUnits = (size_t{1} << 23) - 1;
  static constexpr unsigned kLists = 128;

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
  std::array<Link*, kLists> lists_{};  ///< Of the free runs, by the step of their length.
  std::array<uint64_t, kLists / 64> has_runs_{};
};

}  // namespace lanewise::heap
