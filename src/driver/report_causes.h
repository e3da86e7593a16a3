#pragma once

#include "support/causes.h"

namespace lanewise {

/// "POSITION: NAME: MESSAGE" on one line of bounded length, with every C++ name in it demangled.
std::string cause_text(const Cause& cause);

/// Throws `ErrorList` with a line for each distinct message, in their order and up to a limit. A line gives
/// the first place that has the message, and says which other symbols do.
[[noreturn]] void report_causes(const Causes& causes);

}  // namespace lanewise
