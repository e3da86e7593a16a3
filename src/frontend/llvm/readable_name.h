#pragma once

#include <string>

namespace lanewise::frontend {

/// A symbol's name as a message gives it: demangled, and short enough for one line of a terminal. The
/// innermost template arguments go first, so that the function's own name stays.
std::string readable_name(const std::string& symbol);

}  // namespace lanewise::frontend
