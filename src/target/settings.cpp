#include "target/settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/format.h"

namespace lanewise {
namespace {

using enum SettingKind;
using enum Treatment;

using Name = std::string_view;

/// Switching one on changes nothing: the device libraries name the instructions of every processor, in
/// functions that guard them, and an intrinsic whose instruction is lacking is refused by itself.
constexpr SettingRow capability(Name name, Name owners) {
  return {feature, name, refused, "lanewise may use whatever the processor has", When::switched_off, owners};
}
/// Switching one off only permits faster code.
constexpr SettingRow workaround(Name name, Name owners) {
  return {feature,           name,  refused, "the processor decides which faults are avoided",
          When::switched_on, owners};
}
constexpr SettingRow trait(Name name, Name owners) {
  return {feature, name, refused, "it describes another processor", When::switched, owners};
}
constexpr SettingRow on_request(Name name) {
  return {feature, name, harmless, "lanewise never chooses these instructions by itself"};
}
constexpr SettingRow retired(Name name) { return {feature, name, harmless, "LLVM 22 no longer reads it"}; }

constexpr SettingRow hint(SettingKind kind, Name name) {
  return {kind, name, harmless, "it only concerns speed or size"};
}
constexpr SettingRow tuning(Name name) { return hint(feature, name); }
constexpr SettingRow promise(SettingKind kind, Name name) {
  return {kind, name, harmless, "it only permits assumptions"};
}
constexpr SettingRow guard(SettingKind kind, Name name) {
  return {kind, name, harmless, "it acts only once a program's behaviour is undefined"};
}
constexpr SettingRow for_tools(SettingKind kind, Name name) {
  return {kind, name, harmless, "it only serves debuggers, profilers and other tools"};
}
constexpr SettingRow foreign(SettingKind kind, Name name) {
  return {kind, name, harmless, "it means nothing to kernels on the supported processors"};
}
constexpr SettingRow unread(SettingKind kind) {
  return {kind, "*", harmless, "LLVM 22's code generator for AMDGPU does not read it"};
}

constexpr std::pair<SettingKind, std::string_view> key(const SettingRow& row) { return {row.kind, row.name}; }

constexpr auto kRows = [] {
  auto rows = std::to_array<SettingRow>({
#include "target/settings/attributes.def"
#include "target/settings/features.def"
#include "target/settings/module.def"
#include "target/settings/tool_options.def"
  });
  std::ranges::sort(rows, {}, key);
  return rows;
}();
static_assert(std::ranges::adjacent_find(kRows, {}, key) == kRows.end(), "a setting has two rows");

}  // namespace

bool SettingRow::is_owned_by(std::string_view processor) const {
  for (std::string_view rest = owners; !rest.empty();) {
    const std::string_view start = rest.substr(0, rest.find(' '));
    if (processor.starts_with(start)) return true;
    rest.remove_prefix(std::min(rest.size(), start.size() + 1));
  }
  return false;
}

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

std::string refusal(const SettingRow& row, std::string_view spelling) {
  return format_text("the {} '{}' is not supported{}: {}", kind_name(row.kind), spelling,
                     row.when == When::relocatable ? " in a relocatable object" : "", row.reason);
}

std::string_view kind_name(SettingKind kind) {
  constexpr std::string_view kNames[] = {
      "target feature", "attribute",      "calling convention", "operand bundle", "symbol property",
      "metadata kind",  "named metadata", "module flag",        "lld option",     "-mllvm option"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace lanewise
