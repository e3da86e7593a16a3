#pragma once

// What options and attributes say of the target, before defaults fill in the rest.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target/target.h"

namespace lanewise {

struct TargetChoice {
  const Processor* processor = nullptr;
  std::optional<unsigned> wave_size;
  Setting xnack = Setting::any;
  Setting sramecc = Setting::any;
  Setting flat_for_global = Setting::any;
  Setting trap_handler = Setting::any;
  Setting flat_scratch = Setting::any;
  Modes modes_on;
  Modes modes_off;
  std::vector<std::string> doubtful;  ///< Features, with their signs, that some processors refuse.
};

/// Reads a name such as gfx942:sramecc+:xnack-. Throws `UsageError`.
TargetChoice read_target_id(std::string_view id);

/// Reads a feature such as +xnack. Gives false if it has no sign, or no row in target/settings.h.
bool read_feature(std::string_view feature, TargetChoice& choice);
constexpr std::string_view kFeatureNames = "the features that llc -mattr=help lists";

/// Why the processor refuses one of the chosen features; empty if it takes them all.
std::string refusal_of(const TargetChoice& choice, const Processor& processor);

/// `modes` as the choice changes them, less those that mean nothing on the processor.
Modes chosen_modes(const TargetChoice& choice, const Processor& processor, Modes modes = {});

unsigned default_wave_size(const Processor& processor);

/// Needs a processor. Throws `UsageError` if that lacks or refuses something chosen. The target's
/// modes are those that the choice asks of every kernel.
Target settle(const TargetChoice& choice);

}  // namespace lanewise
