#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "support/id.h"

namespace lanewise::mir {

using BlockId = Id<struct BlockTag>;  // NOLINT(bugprone-forward-declaration-namespace): only a tag

/// A block's neighbours one way on one graph. Nearly all have two at most, which lie in the block itself,
/// so a pointer to one does not survive adding a block.
class EdgeList {
 public:
  using value_type = BlockId;  // NOLINT(readability-identifier-naming): as in any container

  EdgeList() = default;
  EdgeList(std::initializer_list<BlockId> blocks) {
    for (const BlockId block : blocks) push_back(block);
  }
  EdgeList(EdgeList&& other) noexcept { *this = std::move(other); }
  EdgeList& operator=(EdgeList&& other) noexcept {
    few_ = other.few_;
    many_ = std::move(other.many_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  BlockId* begin() { return size_ <= few_.size() ? few_.data() : many_.get(); }
  BlockId* end() { return begin() + size_; }
  const BlockId* begin() const { return size_ <= few_.size() ? few_.data() : many_.get(); }
  const BlockId* end() const { return begin() + size_; }
  BlockId& operator[](size_t index) { return begin()[index]; }
  BlockId operator[](size_t index) const { return begin()[index]; }

  void clear() { size_ = 0; }
  void push_back(BlockId block) {
    if (size_ >= few_.size() && std::has_single_bit(size_)) {
      auto longer = std::make_unique<BlockId[]>(size_t{2} * size_);
      std::copy(begin(), end(), longer.get());
      many_ = std::move(longer);
    }
    ++size_;
    end()[-1] = block;
  }

 private:
  std::array<BlockId, 2> few_;
  std::unique_ptr<BlockId[]> many_;  ///< Its length is a power of two.
  uint32_t size_ = 0;
};

}  // namespace lanewise::mir
