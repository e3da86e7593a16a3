#include <malloc.h>

#include <cstdio>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/stats.h"

namespace lanewise::cli {
namespace {

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// Memory that one function frees is wanted by the next, and giving it back means faulting it in again.
void keep_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  mallopt(M_TOP_PAD, 16 * kMebibyte);
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 1024 * kMebibyte);
}

}  // namespace

void execute(CompileCommand command) {
  keep_freed_memory();
  const std::string input = read_file(command.input);
  if (command.input.ends_with(".cl") || command.input.ends_with(".hip")) {
    fail("{}: source code, not LLVM IR; compile it with clang -emit-llvm first", command.input);
  }
  command.options.print = print_to_stderr;
  command.options.free_memory = false;
  const CompileResult result = naming_input(command.input, [&] { return compile(input, command.options); });
  StagedFile output(command.output, result.output);
  if (command.stats != StatsFormat::none) {
    const std::string stats = command.stats == StatsFormat::json ? stats_json(result) : stats_text(result);
    command.output == "-" ? print_to_stderr(stats) : write_file("-", stats);
  }
  output.commit();
}

}  // namespace lanewise::cli
