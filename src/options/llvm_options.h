#pragma once

// The options that llc takes, and that -mllvm passes. target/settings/tool_options.def says what each does
// here.

#include <optional>
#include <string>
#include <string_view>

#include "target/settings.h"

namespace lanewise::options {

/// The row for a word such as -NAME or --NAME=VALUE. Null if there is none.
const SettingRow* find_llvm_option(std::string_view word);

/// The option of lanewise's that has the same effect, or none if it is harmless. Throws `UsageError` for an
/// option that is refused or unknown.
std::optional<std::string> translate_llvm_option(std::string_view word);

/// True if the row says honoured, and false if harmless. Throws `UsageError`, which quotes `word`,
/// if it is refused or has no row.
bool is_honoured(const SettingRow* row, SettingKind kind, std::string_view word);

}  // namespace lanewise::options
