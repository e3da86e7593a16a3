#include "memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/error.h"
#include "support/format.h"

namespace lanewise::random {

MemoryFile::MemoryFile(std::string_view contents) : descriptor_(memfd_create("lanewise-random", 0)) {
  if (descriptor_ < 0) fail("cannot make a temporary file: {}", std::strerror(errno));
  std::ofstream(path()) << contents;
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return format_text("/dev/fd/{}", descriptor_); }

std::string MemoryFile::contents() const {
  std::ostringstream bytes;
  bytes << std::ifstream(path()).rdbuf();
  return bytes.str();
}

void run_command(std::string_view purpose, const std::string& command) {
  constexpr size_t kLongestComplaint = 300;
  const MemoryFile log;
  // NOLINTNEXTLINE(bugprone-command-processor): no part of the command comes from outside.
  if (std::system(format_text("exec 2>{}; {}", log.path(), command).c_str()) != 0)
    fail("{} failed: {}", purpose, log.contents().substr(0, kLongestComplaint));
}

}  // namespace lanewise::random
