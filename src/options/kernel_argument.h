#pragma once

// The forms of a kernel argument that name no file. `lanewise run` reads the others from files, and the
// library from its caller's memory.

#include <string_view>

#include "emulator/emulator.h"

namespace lanewise::options {

/// Removes any `NAME=` from the start of an ARG, and gives the name.
std::string_view take_argument_name(std::string_view& word);

/// Reads an ARG such as f32:2.5, local:256 or null. Throws `UsageError`.
emulator::Argument parse_kernel_argument(std::string_view word);

}  // namespace lanewise::options
