#pragma once

#include <string>
#include <string_view>

namespace lanewise::random {

/// A file that has no name in any folder, so that nothing is left behind. Child processes can open it too.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  std::string path() const;
  std::string contents() const;

 private:
  int descriptor_;
};

/// Throws `Error` with the start of the command's complaints if it fails.
void run_command(std::string_view purpose, const std::string& command);

}  // namespace lanewise::random
