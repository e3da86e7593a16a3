#pragma once

// lanewise takes llc's grammar, and CLI11 2.1 only GNU's: it reads -mcpu as the letters -m, -c, -p and -u.
// This step rewrites the one into the other before CLI11 sees a word.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::options {

struct DeclaredOption {
  std::string_view name;  ///< As the help and messages spell it, such as -mcpu, -O or --verify.
  bool takes_value = false;
  bool is_given = false;  ///< Set by `normalize`.
};

/// Declaring this option makes `normalize` accept LLVM's options, after it or alone.
constexpr const char* kLlvmPrefixOption = "-mllvm";

/// The name that CLI11 knows an option by: a long one has two dashes.
std::string gnu_name(std::string_view name);

/// Gives each option its `gnu_name` and its value as the next word, and replaces each of LLVM's options by
/// lanewise's own, if there is one. Throws `UsageError` for an unknown option or a missing value; the message
/// may point to `command --help`.
std::vector<std::string> normalize(std::span<const char* const> words, std::span<DeclaredOption> declared,
                                   std::string_view command);

}  // namespace lanewise::options
