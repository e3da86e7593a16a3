#pragma once

#include <string>

#include "driver/compile.h"

namespace lanewise::random {

/// Throws `Error` unless llvm-mc assembles the module's text to the code in our own object.
void check_assembly_text(const std::string& module, CompileOptions options);

}  // namespace lanewise::random
