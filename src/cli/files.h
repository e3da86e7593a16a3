#pragma once

// Throughout, the path "-" is standard input or output, and an `Error` starts with the path.

#include <string>
#include <string_view>

#include "support/error.h"

namespace lanewise::cli {

std::string read_file(const std::string& path);

/// A file that changes completely or not at all: the bytes go beside it, and `commit` renames them into
/// place. Symbolic links are followed. What cannot be replaced (a device, a pipe) is written at once.
class StagedFile {
 public:
  StagedFile(std::string path, std::string_view bytes);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void commit();

 private:
  std::string path_;
  std::string destination_;
  std::string temporary_;  ///< Empty if nothing waits to be renamed.
};

inline void write_file(std::string path, std::string_view bytes) {
  StagedFile(std::move(path), bytes).commit();
}

/// How messages name an input.
inline std::string_view input_name(std::string_view path) { return path == "-" ? "<stdin>" : path; }

/// Calls `work`, and puts the input's name before the message of any error.
template <typename Work>
auto naming_input(std::string_view path, Work work) {
  try {
    return work();
  } catch (const UsageError& error) {
    fail_usage("{}: {}", input_name(path), error.what());
  } catch (const Error& error) {
    fail("{}: {}", input_name(path), error.what());
  }
}

}  // namespace lanewise::cli
