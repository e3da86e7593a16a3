#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace lanewise::random {

/// SplitMix64 (Steele, Lea and Flood, 2014). The standard distributions differ between libraries.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) { state_ = next(); }

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  unsigned below(size_t limit) { return next() % limit; }
  unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
  /// Below `limit`, and more often small.
  unsigned skewed(size_t limit) { return below(below(limit) + 1); }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <typename Range>
  auto among(const Range& range) {
    return std::data(range)[below(std::size(range))];
  }
  template <typename T>
  T among(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace lanewise::random
