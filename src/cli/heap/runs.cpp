#include "runs.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <thread>

namespace lanewise::heap {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// A spin lock. The front end recovers from a stack overflow in LLVM's reader, which must not happen while
/// this is held. Its holders are therefore flattened: they call nothing, so use no more stack once they have
/// it.
class Lock {
 public:
  explicit Lock(std::atomic_flag& busy) : busy_(busy) {
    while (busy_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { busy_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& busy_;
};

}  // namespace

void Runs::reserve() {
  constexpr size_t kTagBytes = (kMostUnits + 1) * sizeof(Tag);
  constexpr size_t kBytes = kMostUnits * kUnit;
  void* start = mmap(nullptr, kTagBytes + kHugePage + kBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  tags_ = static_cast<Tag*>(start);
  first_byte_ = static_cast<std::byte*>(start) + kTagBytes;
  first_byte_ += -std::bit_cast<uintptr_t>(first_byte_) % kHugePage;
  madvise(first_byte_, kBytes, MADV_HUGEPAGE);
  units_ = kMostUnits;
}

void Runs::tag(size_t first, size_t length, bool is_free) {
  tags_[first] = tags_[first + length - 1] = {static_cast<uint32_t>(length), is_free, 0};
}

void Runs::list(size_t first, size_t length) {
  tag(first, length, true);
  const unsigned bin = bin_of(length);
  Link* link = new (start_of_run(first)) Link{lists_[bin], &lists_[bin]};
  if (link->next != nullptr) link->next->previous = &link->next;
  lists_[bin] = link;
  has_runs_[bin / 64] |= uint64_t{1} << bin % 64;
}

void Runs::unlist(size_t first) {
  const Link link = *static_cast<Link*>(start_of_run(first));
  *link.previous = link.next;
  if (link.next != nullptr) link.next->previous = link.previous;
  const unsigned bin = bin_of(tags_[first].length);
  if (lists_[bin] == nullptr) has_runs_[bin / 64] &= ~(uint64_t{1} << bin % 64);
}

/// The first unit of a free run that is long enough and among the shortest, or `top_`.
size_t Runs::find(size_t units) {
  unsigned bin = bin_of(units);
  if (lists_[bin] != nullptr && tags_[unit_of(lists_[bin])].length >= units) return unit_of(lists_[bin]);
  for (++bin; bin < kLists; bin = (bin | 63) + 1) {
    if (const uint64_t longer = has_runs_[bin / 64] >> bin % 64; longer != 0)
      return unit_of(lists_[bin + std::countr_zero(longer)]);
  }
  return top_;
}

[[gnu::flatten]] void* Runs::take(size_t units, uint8_t label) {
  if (units > units_) return nullptr;
  const Lock lock(busy_);
  const size_t first = find(units);
  if (first == top_) {
    if (units > units_ - top_) return nullptr;
    top_ += units;
  } else {
    unlist(first);
    if (const size_t rest = tags_[first].length - units; rest != 0) list(first + units, rest);
  }
  tag(first, units, false);
  if (label != 0) std::fill_n(tags_ + first, units, Tag{.label = label});
  return start_of_run(first);
}

[[gnu::flatten]] void Runs::give_back(void* run) {
  const Lock lock(busy_);
  size_t first = unit_of(run);
  size_t end = first + tags_[first].length;
  if (first != 0 && tags_[first - 1].is_free) {
    first -= tags_[first - 1].length;
    unlist(first);
  }
  if (end == top_) {
    top_ = first;
    return;
  }
  if (tags_[end].is_free) {
    unlist(end);
    end += tags_[end].length;
  }
  list(first, end - first);
}

}  // namespace lanewise::heap
