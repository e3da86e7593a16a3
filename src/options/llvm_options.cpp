#include "options/llvm_options.h"

#include "support/error.h"
#include "support/format.h"

namespace lanewise::options {
namespace {

struct Word {
  std::string_view name;
  std::string_view value;  ///< Each of LLVM's spellings of a boolean becomes 1 or 0.
};

Word split(std::string_view word) {
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {word, "1"};
  const std::string_view name = word.substr(0, equals), value = word.substr(equals + 1);
  if (value == "true" || value == "True" || value == "TRUE") return {name, "1"};
  return {name, value == "false" || value == "False" || value == "FALSE" ? "0" : value};
}

}  // namespace

const SettingRow* find_llvm_option(std::string_view word) {
  if (!word.starts_with('-')) return nullptr;
  const auto [name, value] = split(word);
  const std::string with_value = format_text("{}={}", name, value);
  const SettingRow* row = find_setting(SettingKind::mllvm_option, with_value);
  return row != nullptr && row->name == with_value ? row : find_setting(SettingKind::mllvm_option, name);
}

std::optional<std::string> translate_llvm_option(std::string_view word) {
  if (!is_honoured(find_llvm_option(word), SettingKind::mllvm_option, word)) return std::nullopt;
  const auto [name, value] = split(word);
  if (name == "verify-machineinstrs") return "--verify";
  if (name == "amdgpu-enable-vopd") return "--no-dual-issue";
  if (name == "amdgpu-kernarg-preload") return "--no-preload";
  if (name == "amdgpu-kernarg-preload-count") return format_text("--preload-arguments={}", value);
  if (name == "print-before" || name == "print-after") return format_text("--{}={}", name, value);
  if (name == "print-before-all") return "--print-before=all";
  if (name == "print-after-all" || name == "print-changed") return "--print-after=all";
  if (name == "print-isel-input") return "--print-before=select";
  if (name == "print-after-isel") return "--print-after=select";
  return format_text("-{}={}", name, value);
}

bool is_honoured(const SettingRow* row, SettingKind kind, std::string_view word) {
  if (row == nullptr) fail_usage("unknown {} '{}'", kind_name(kind), word);
  if (row->treatment == Treatment::refused) fail_usage("{}", refusal(*row, word));
  return row->treatment == Treatment::honoured;
}

}  // namespace lanewise::options
