#pragma once

#include <string>
#include <string_view>

#include "emulator/emulator.h"

namespace lanewise::cli {

struct ParsedArgument {
  emulator::Argument argument;
  std::string npy_header;  ///< What precedes the bytes in the buffer's file; empty unless that is an array.
  std::string path;        ///< Of the file, if it came from one.
};

/// Takes any `NAME=` from the start of an ARG, and gives the name.
std::string_view take_argument_name(std::string_view& word);

/// Reads one ARG of `lanewise run`, and the file that it names. Throws `UsageError` for a malformed word
/// and `Error` for a bad file.
ParsedArgument parse_kernel_argument(std::string_view word);

/// The image that the bytes of a .npy file hold. `options` are separated by commas.
ParsedArgument image_from_npy(std::string_view file, std::string_view options);

}  // namespace lanewise::cli
