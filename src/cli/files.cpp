#include "cli/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

[[noreturn]] void fail_errno(std::string_view path, const char* action) {
  fail("{}: cannot {}: {}", path, action, std::strerror(errno));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

  /// Network file systems report a failed write only on closing.
  void write_and_close(std::string_view bytes, std::string_view path) {
    if (number_ < 0) fail_errno(path, "write");
    while (!bytes.empty()) {
      const ssize_t written = write(number_, bytes.data(), bytes.size());
      if (written < 0) fail_errno(path, "write");
      bytes.remove_prefix(written);
    }
    if (close(std::exchange(number_, -1)) != 0) fail_errno(path, "write");
  }

 private:
  int number_;
};

fs::path directory_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Where the symbolic links from `path` end, which need not exist. None if they loop, or if one stands for
/// an open descriptor, as /dev/stdout does: its owner would not see a replacement.
std::optional<fs::path> follow_links(fs::path path) {
  constexpr unsigned kMaxLinks = 40;
  for (unsigned i = 0; i < kMaxLinks; ++i) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    struct statfs system{};
    if (statfs(directory_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) break;
    path = path.parent_path() / target;
  }
  return std::nullopt;
}

/// Creates a file that nothing else has open, and sets `name` to it. Negative on failure.
int create_beside(const fs::path& destination, std::string& name) {
  for (unsigned attempt = 0;; ++attempt) {
    name = directory_of(destination) / fmt::format(".lanewise-{}-{}", getpid(), attempt);
    const int number = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, kNewFileMode);
    if (number >= 0 || errno != EEXIST) return number;
  }
}

void write_in_place(const std::string& path, std::string_view bytes) {
  Descriptor(open(path.c_str(), O_WRONLY | O_TRUNC)).write_and_close(bytes, path);
}

}  // namespace

std::string read_file(const std::string& path) {
  constexpr size_t kFirstChunk = 1 << 16;
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY));
  struct stat status{};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail_errno(input_name(path), "read");
  // The spare byte lets the read that finds the end do so without growing the buffer.
  std::string bytes(S_ISREG(status.st_mode) ? status.st_size + 1 : kFirstChunk, '\0');
  size_t size = 0;
  while (const ssize_t got = read(file.number(), &bytes[size], bytes.size() - size)) {
    if (got < 0) fail_errno(input_name(path), "read");
    size += got;
    if (size == bytes.size()) bytes.resize(2 * size);
  }
  bytes.resize(size);
  return bytes;
}

StagedFile::StagedFile(std::string path, std::string_view bytes) : path_(std::move(path)) {
  if (path_ == "-") {
    Descriptor(dup(STDOUT_FILENO)).write_and_close(bytes, "<stdout>");
    return;
  }
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT) fail_errno(path_, "write");
  const std::optional<fs::path> destination = follow_links(path_);
  if (!destination || (exists && !S_ISREG(old.st_mode))) {
    write_in_place(path_, bytes);
    return;
  }
  std::string temporary;
  Descriptor file(create_beside(*destination, temporary));
  if (file.number() < 0) {
    // A file may be writable in a directory that is not.
    if (!exists || errno != EACCES) fail_errno(path_, "write");
    write_in_place(path_, bytes);
    return;
  }
  if (exists) fchmod(file.number(), old.st_mode & ACCESSPERMS);
  try {
    file.write_and_close(bytes, path_);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
  destination_ = *destination;
  temporary_ = std::move(temporary);
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::commit() {
  if (temporary_.empty()) return;
  if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail_errno(path_, "write");
  temporary_.clear();
}

}  // namespace lanewise::cli
