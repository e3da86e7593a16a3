#pragma once

// Everything that LLVM's AMDGPU tools read beside the instructions, and what lanewise does with it.
// The rows are in target/settings/*.def.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lanewise {

enum class SettingKind : uint8_t {
  feature,
  attribute,  ///< Of a function, a call, a parameter or a result.
  calling_convention,
  operand_bundle,
  symbol_property,
  metadata,
  named_metadata,
  module_flag,
  lld_option,
  mllvm_option,
};

enum class Treatment : uint8_t {
  honoured,
  harmless,  ///< Dropping it changes no result.
  refused,
};

/// Narrows a refusal. Otherwise the setting is harmless.
enum class When : uint8_t {
  always,
  relocatable,   ///< The output will be linked with other objects.
  switched_off,  ///< A feature is taken from a processor that has it.
  switched_on,   ///< A feature is given to a processor that lacks it.
  switched,      ///< Either of those.
};

struct SettingRow {
  SettingKind kind;
  std::string_view name;  ///< A last `*` stands for any ending.
  Treatment treatment;
  std::string_view reason;  ///< What honours it, why it is harmless, or what the user is told of a refusal.
  When when = When::always;
  std::string_view owners;  ///< The processors that have a feature: starts of names, with spaces between.

  bool is_owned_by(std::string_view processor) const;
};

/// Sorted by kind and name.
std::span<const SettingRow> settings();

/// The row of exactly this name, or else the longest that matches by its `*`. Null if there is none.
const SettingRow* find_setting(SettingKind kind, std::string_view name);

/// The message for a setting that is refused. `spelling` is as the input has it.
std::string refusal(const SettingRow& row, std::string_view spelling);

/// Such as "target feature".
std::string_view kind_name(SettingKind kind);

}  // namespace lanewise
