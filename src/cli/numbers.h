#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lanewise::cli {

/// Reads a decimal or 0x number. Throws `UsageError`, which starts with `what`, unless it is within bounds.
uint64_t parse_number(std::string_view text, uint64_t least, uint64_t most, std::string_view what);

/// The pieces between commas; always at least one.
std::vector<std::string_view> split_at_commas(std::string_view text);

}  // namespace lanewise::cli
