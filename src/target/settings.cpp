#include "target/settings.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lanewise {
namespace {

using enum SettingKind;
using enum Treatment;

constexpr std::pair<SettingKind, std::string_view> key(const SettingRow& row) { return {row.kind, row.name}; }

constexpr auto kRows = [] {
  auto rows = std::to_array<SettingRow>({
#include "target/settings/features.def"
#include "target/settings/tool_options.def"
  });
  std::ranges::sort(rows, {}, key);
  return rows;
}();
static_assert(std::ranges::adjacent_find(kRows, {}, key) == kRows.end(), "a setting has two rows");

}  // namespace

std::span<const SettingRow> settings() { return kRows; }

const SettingRow* find_setting(SettingKind kind, std::string_view name) {
  const std::span<const SettingRow> rows = std::ranges::equal_range(kRows, kind, {}, &SettingRow::kind);
  const auto exact = std::ranges::lower_bound(rows, name, {}, &SettingRow::name);
  if (exact != rows.end() && exact->name == name) return &*exact;
  const SettingRow* longest = nullptr;
  for (const SettingRow& row : rows) {
    if (!row.name.ends_with('*') || !name.starts_with(row.name.substr(0, row.name.size() - 1))) continue;
    if (longest == nullptr || row.name.size() > longest->name.size()) longest = &row;
  }
  return longest;
}

std::string_view kind_name(SettingKind kind) {
  constexpr std::string_view kNames[] = {
      "target feature", "attribute",      "calling convention", "operand bundle", "symbol property",
      "metadata kind",  "named metadata", "module flag",        "lld option",     "-mllvm option"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace lanewise
