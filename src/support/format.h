#pragma once

#include <fmt/core.h>

#include <string>

namespace lanewise {

std::string vformat_text(fmt::string_view format, fmt::format_args args);

/// Use this in place of fmt::format. The static program takes fmt from its headers, where each file that
/// calls fmt::format compiles all the formatting code again. Passing the arguments type-erased, as fmt's
/// manual shows, compiles that code once.
template <typename... Args>
std::string format_text(fmt::format_string<Args...> format, Args&&... args) {
  return vformat_text(format, fmt::make_format_args(args...));
}

}  // namespace lanewise
