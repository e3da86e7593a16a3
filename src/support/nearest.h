#pragma once

#include <span>
#include <string_view>

namespace lanewise {

/// The candidate with the least edit distance to `word`, the first on a tie; empty if there is none.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace lanewise
