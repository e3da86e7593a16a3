#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace lanewise::options {

/// Reads a decimal or 0x number. Throws `UsageError`, which starts with `what`, unless it is within bounds.
uint64_t parse_number(std::string_view text, uint64_t least, uint64_t most, std::string_view what);

/// The pieces between commas; always at least one.
std::vector<std::string_view> split_at_commas(std::string_view text);

template <typename Value>
struct Choice {
  std::string_view name;
  Value value;
};

/// The value of this name. Throws `UsageError`, which starts with `what` and lists the names, if there is
/// none.
template <typename Value, size_t Size>
Value choose(const std::array<Choice<Value>, Size>& choices, std::string_view name, std::string_view what) {
  std::string names;
  for (const Choice<Value>& choice : choices) {
    if (choice.name == name) return choice.value;
    names.append(names.empty() ? "" : ", ").append(choice.name);
  }
  fail_usage("{}: '{}' is not one of {}", what, name, names);
}

}  // namespace lanewise::options
