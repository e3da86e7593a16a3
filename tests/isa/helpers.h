#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/codec.h"

namespace lanewise::isa {

using Code = std::vector<uint32_t>;

inline Target target_named(std::string_view name, uint8_t wave_size = 64) {
  return {&processor_named(name), wave_size};
}
inline Target gfx1100(uint8_t wave_size = 32) { return target_named("gfx1100", wave_size); }

/// A processor for each set of rows.
inline std::vector<Target> one_of_each_family() {
  std::vector<Target> targets;
  for (const std::string_view name :
       {"gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1151"})
    targets.push_back(target_named(name));
  for (const std::string_view name : {"gfx1030", "gfx1100", "gfx1201"})
    targets.push_back(target_named(name, 32));
  return targets;
}

/// For a test whose parameter is a target.
inline constexpr auto kNameOfTest = [](const auto& test) {
  std::string name = std::string(test.param.processor->name) + "_wave" + std::to_string(test.param.wave_size);
  std::ranges::replace(name, '-', '_');
  return name;
};

inline Code encoded(const Issue& issue, Target target = gfx1100()) {
  Code code;
  encode(issue, target, code);
  return code;
}

inline Code assembled(std::string_view line, Target target = gfx1100()) {
  return encoded(parse(line, target), target);
}

}  // namespace lanewise::isa
