#pragma once

// The options of a kernel launch that the program and the library share.

#include "emulator/emulator.h"
#include "options/parser.h"

namespace lanewise::options {

void add_launch_options(Parser& parser, emulator::Launch& launch);

/// Call this after parsing. Throws `UsageError` unless the options describe one grid.
void finish_launch(const Parser& parser, emulator::Launch& launch);

}  // namespace lanewise::options
