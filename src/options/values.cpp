#include "options/values.h"

#include <charconv>

namespace lanewise::options {

uint64_t parse_number(std::string_view text, uint64_t least, uint64_t most, std::string_view what) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
  if (error != std::errc{} || end != text.end() || number < least || number > most) {
    fail_usage("{}: '{}' is not a whole number from {} to {}", what, text, least, most);
  }
  return number;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (size_t comma = text.find(','); comma != std::string_view::npos; comma = text.find(',')) {
    pieces.push_back(text.substr(0, comma));
    text.remove_prefix(comma + 1);
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace lanewise::options
