#include "support/nearest.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace lanewise {
namespace {

/// Levenshtein distance, by the Wagner-Fischer algorithm with one row of its table.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  // The word comes from the input, so this arbitrary cap bounds the time that a huge one can take.
  constexpr size_t kComparedLetters = 256;
  std::string_view best;
  size_t least = SIZE_MAX;
  for (const std::string_view candidate : candidates) {
    const size_t distance = edit_distance(word.substr(0, kComparedLetters), candidate);
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace lanewise
