#pragma once

// Integer expressions as LLVM's assembler evaluates them, with GNU as's operators and precedence.

#include <cstdint>
#include <optional>
#include <string_view>

namespace lanewise::isa {

/// Whether the text starts with a number, perhaps after unary operators and parentheses.
bool starts_expression(std::string_view text);

/// Takes the longest expression off the front of the text, and wraps its value to 64 bits. None, with the
/// text unchanged, if it is malformed, has a symbol or divides by 0.
std::optional<int64_t> take_expression(std::string_view& text);

}  // namespace lanewise::isa
