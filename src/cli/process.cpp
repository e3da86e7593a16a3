#include "cli/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "support/error.h"
#include "support/format.h"

namespace lanewise::cli {
namespace {

struct Pipe {
  Descriptor reader, writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Runs in the forked child; posix_spawn cannot ask for a signal at the parent's death. That signal is
/// SIGTERM, on which LLVM's tools remove their temporary files.
[[noreturn]] void exec_child(char* const* arguments, pid_t parent, const Pipe& output, const Pipe& failure) {
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() == parent && dup2(output.writer.number(), STDOUT_FILENO) >= 0)
    execvp(arguments[0], arguments);
  const std::string_view cause = std::strerror(errno);
  _exit(write(failure.writer.number(), cause.data(), cause.size()) < 0 ? 2 : 1);
}

}  // namespace

std::vector<char*> argument_vector(const std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

std::string output_of(const std::vector<std::string>& words, std::string_view how_to_get) {
  const std::vector<char*> arguments = argument_vector(words);
  Pipe output = make_pipe(), failure = make_pipe();
  const pid_t parent = getpid(), child = fork();
  if (child < 0) fail_errno(words[0], "start");
  if (child == 0) exec_child(arguments.data(), parent, output, failure);
  output.writer = Descriptor();
  failure.writer = Descriptor();

  const std::string cause = failure.reader.read_all(words[0]);
  std::string bytes = output.reader.read_all(words[0]);
  int status = 0;
  const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
  if (!cause.empty()) fail("cannot run {}: {}; {}", words[0], cause, how_to_get);
  if (!succeeded) fail("{} failed", words[0]);
  return bytes;
}

std::string llvm_tool(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path parent = fs::read_symlink(format_text("/proc/{}/exe", getppid()), ignored);
  const std::string driver = parent.filename();
  const fs::path tool = parent.parent_path() / name;
  const bool is_usable = (driver.starts_with("clang") || driver.starts_with("flang")) &&
                         fs::exists(tool, ignored) && !fs::equivalent(tool, "/proc/self/exe", ignored);
  return is_usable ? tool.native() : name + "-22";
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(memfd_create("lanewise", 0));
  file.write_all(bytes, "a file in memory");
  return file;
}

}  // namespace lanewise::cli
