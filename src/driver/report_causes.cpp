#include "driver/report_causes.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "frontend/llvm/readable_name.h"
#include "support/format.h"
#include "support/one_line.h"

namespace lanewise {
namespace {

// Both bounds are arbitrary, and keep a report to a few screens. The first is also clang's.
constexpr size_t kMaxCauses = 20;
constexpr size_t kMaxPartBytes = 1000;

bool is_symbol_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '.';
}

std::string bounded(const std::string& text) {
  return text.size() <= kMaxPartBytes ? text : text.substr(0, kMaxPartBytes) + "...";
}

std::string with_readable_names(std::string_view message) {
  std::string text;
  while (!message.empty() && text.size() <= kMaxPartBytes) {
    const auto end = std::ranges::find_if_not(message, is_symbol_character);
    const std::string word(message.begin(), end == message.begin() ? end + 1 : end);
    text += word.starts_with("_Z") ? frontend::readable_name(word) : word;
    message.remove_prefix(word.size());
  }
  return bounded(text);
}

/// `sites` are all that have one message.
std::string other_symbols(const std::vector<const Cause*>& sites) {
  if (sites.size() == 1 || sites[1]->site.symbol.empty()) return {};
  const std::string second = frontend::readable_name(sites[1]->site.symbol);
  return one_line(sites.size() == 2 ? format_text(" (also in {})", second)
                                    : format_text(" (also in {} and {} more)", second, sites.size() - 2));
}

}  // namespace

std::string cause_text(const Cause& cause) {
  std::string text;
  if (!cause.site.position.empty()) text += bounded(cause.site.position) + ": ";
  if (!cause.site.symbol.empty()) text += frontend::readable_name(cause.site.symbol) + ": ";
  return one_line(text + with_readable_names(cause.message));
}

void report_causes(const Causes& causes) {
  std::map<std::string_view, size_t> numbers;
  std::vector<std::vector<const Cause*>> groups;
  for (const Cause& cause : causes.list()) {
    const auto [entry, is_new] = numbers.try_emplace(cause.message, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&cause);
  }
  std::string text;
  for (size_t i = 0; i < std::min(groups.size(), kMaxCauses); ++i)
    text += (i == 0 ? "" : "\n") + cause_text(*groups[i][0]) + other_symbols(groups[i]);
  if (groups.size() > kMaxCauses)
    text += format_text("\nfurther causes that are not shown: {}", groups.size() - kMaxCauses);
  throw ErrorList(text);
}

}  // namespace lanewise
