#pragma once

#include <string>
#include <string_view>

#include "emulator/emulator.h"

namespace lanewise::cli {

struct LoadedArgument {
  emulator::Argument argument;
  std::string npy_header;  ///< What precedes the data in its file; empty unless that is a NumPy array.
  std::string path;        ///< Empty unless it came from a file.
};

/// Reads one ARG of `lanewise run`, and any file that it names. Throws `UsageError` for a malformed word and
/// `Error` for a bad file.
LoadedArgument load_argument(std::string_view word);

}  // namespace lanewise::cli
