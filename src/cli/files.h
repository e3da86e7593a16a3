#pragma once

// Throughout, the path "-" is standard input or output, and an `Error` starts with the path.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace lanewise::cli {

using Paths = std::vector<std::string>;

std::string read_file(const std::string& path);

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

struct Output {
  std::string path;
  std::string bytes;
};

/// Throws `UsageError` if an output is the same file as an input or as another output, by any path or link.
/// Devices and pipes may be shared.
void refuse_overlap(std::span<const Output> outputs, const Paths& inputs);

/// After `refuse_overlap`, replaces all the files completely, or none. Neither a failure nor a signal leaves
/// another file behind. Symbolic links are followed. What cannot be replaced (a device, a pipe) is written in
/// place, before any file is replaced.
void write_files(std::span<const Output> outputs, const Paths& inputs);

/// Writes to standard output.
void print(std::string_view text);

/// Writes the line "lanewise: `kind`: `message`" to standard error.
void print_diagnostic(std::string_view kind, std::string_view message);

/// How messages name an input.
inline std::string_view input_name(std::string_view path) { return path == "-" ? "<stdin>" : path; }

/// Calls `work`, and puts the input's name before the message of any error.
template <typename Work>
auto naming_input(std::string_view path, Work work) {
  try {
    return work();
  } catch (const Error&) {
    rethrow_about(input_name(path));
  }
}

}  // namespace lanewise::cli
