#pragma once

// The numbers of `--stats` and `--profile`, under the names and in the order that text and JSON share.

#include <cstdint>
#include <string_view>
#include <vector>

#include "driver/compile.h"
#include "emulator/profile.h"

namespace lanewise::options {

struct Figure {
  std::string_view name;
  uint64_t value;
};

std::vector<Figure> figures_of(const KernelStats& kernel);
std::vector<Figure> figures_of(const emulator::Profile& profile, uint64_t waves);

}  // namespace lanewise::options
