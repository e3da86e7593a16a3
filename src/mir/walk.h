#pragma once

// Loops over a block's instructions that prefetch. A large function outgrows the caches, and its
// instructions do not lie in the order of its code, so without this each pass would miss on each of them.

#include <algorithm>
#include <cstddef>

#include "mir/function.h"

namespace lanewise::mir {

enum class Direction : int8_t { down = 1, up = -1 };

/// For range-for. What is still to come of the block's list must not change meanwhile.
template <Direction Way>
class Walk {
  static constexpr ptrdiff_t kStep = static_cast<ptrdiff_t>(Way);
  static constexpr ptrdiff_t kAhead = 8;  // The prefetch distance, in instructions.
  static constexpr size_t kCacheLine = 64;
  static constexpr size_t kValuesInCache = 2048;  // A smaller function stays in the cache anyway.

 public:
  struct Iterator {
    Inst* const* place;
    ptrdiff_t left_to_fetch = 0;

    Inst* operator*() const { return at(place, 0); }
    bool operator==(const Iterator& other) const { return place == other.place; }
    void operator++() {
      if (--left_to_fetch >= 0) fetch(at(place, kAhead));
      place += kStep;
    }
  };

  /// `blocks` is the way to the block that will be walked next.
  Walk(const Function& fn, const Block& block, Direction blocks)
      : insts_(block.insts), fetches_(fn.values.size() > kValuesInCache) {
    const ptrdiff_t step = static_cast<ptrdiff_t>(blocks);
    const size_t second = &block - fn.blocks.data() + 2 * step;
    if (!fetches_ || second >= fn.blocks.size()) return;
    const std::span<Inst* const> next = (&block)[step].insts;
    for (ptrdiff_t i = 0; i < std::min(kAhead, std::ssize(next)); ++i) fetch(at(start_of(next), i));
    __builtin_prefetch(static_cast<const void*>(start_of((&block)[2 * step].insts)));
  }

  Iterator begin() const { return {start_of(insts_), fetches_ ? std::ssize(insts_) - kAhead : 0}; }
  Iterator end() const { return {start_of(insts_) + kStep * std::ssize(insts_)}; }

 private:
  static Inst* const* start_of(std::span<Inst* const> list) {
    return list.data() + (Way == Direction::up ? list.size() : 0);
  }
  static Inst* at(Inst* const* place, ptrdiff_t steps) {
    return place[Way == Direction::up ? -1 - steps : steps];
  }
  /// Its operands mostly follow it.
  static void fetch(const Inst* inst) {
    __builtin_prefetch(inst);
    __builtin_prefetch(reinterpret_cast<const std::byte*>(inst) + kCacheLine);
  }

  std::span<Inst* const> insts_;
  bool fetches_;
};

inline Walk<Direction::down> walk(const Function& fn, const Block& block) {
  return {fn, block, Direction::down};
}

inline Walk<Direction::up> walk_back(const Function& fn, const Block& block,
                                     Direction blocks = Direction::down) {
  return {fn, block, blocks};
}

/// Visits every def and use, those of phis too.
template <typename Visit>
void for_each_operand(const Function& fn, Visit visit) {
  for (const Block& block : fn.blocks) {
    for (const Inst* phi : block.phis) std::ranges::for_each(phi->all_operands(), visit);
    for (const Inst* inst : walk(fn, block)) std::ranges::for_each(inst->all_operands(), visit);
  }
}

template <typename Test>
bool any_in(const Function& fn, const Block& block, Test test) {
  for (const Inst* inst : walk(fn, block)) {
    if (test(inst)) return true;
  }
  return false;
}

}  // namespace lanewise::mir
