#include "support/arena.h"

#include <algorithm>

namespace lanewise {

void Arena::grow(size_t bytes) {
  // Chunks double from one page to 256 KiB, so that a small function takes little memory and a large one few
  // allocations. The cap bounds the unused end of the last chunk; its value is arbitrary.
  constexpr size_t kFirstChunk = 4096;
  constexpr size_t kMostDoublings = 6;
  room_ = std::max(bytes, kFirstChunk << std::min(chunks_.size(), kMostDoublings));
  next_ = chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(room_)).get();
}

}  // namespace lanewise
