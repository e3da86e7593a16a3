#pragma once

// The dollar signs in the template of an inline assembly statement.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lanewise::frontend {

/// What `$N` stands for: a number, or else the text.
struct TemplateOperand {
  std::optional<int64_t> number;
  std::string text;
};

/// Replaces `$N`, `${N}`, `${N:modifier}`, `$$`, `${:uid}`, `${:comment}` and `${:private}`, and keeps the
/// first of the dialects in `$(a$|b$)`. Throws `Error`.
std::string fill_template(std::string_view text, std::span<const TemplateOperand> operands,
                          unsigned unique_id);

}  // namespace lanewise::frontend
