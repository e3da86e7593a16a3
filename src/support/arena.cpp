#include "support/arena.h"

#include <algorithm>

namespace lanewise {

void Arena::grow(size_t bytes) {
  constexpr size_t kFirstChunk = 4096;
  constexpr size_t kMostDoublings = 6;
  room_ = std::max(bytes, kFirstChunk << std::min(chunks_.size(), kMostDoublings));
  next_ = chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(room_)).get();
}

}  // namespace lanewise
