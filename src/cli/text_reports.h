#pragma once

#include <string>

#include "driver/compile.h"
#include "emulator/profile.h"

namespace lanewise::cli {

/// What `--stats` prints: a table of kernels and one of passes.
std::string stats_text(const CompileResult& result);

/// What `run --profile` prints.
std::string profile_text(const emulator::Profile& profile, uint64_t waves);

}  // namespace lanewise::cli
