#pragma once

#include <string>

#include "driver/compile.h"

namespace lanewise::cli {

/// What `--stats` prints: a table of kernels and one of passes.
std::string stats_text(const CompileResult& result);

std::string stats_json(const CompileResult& result);

}  // namespace lanewise::cli
