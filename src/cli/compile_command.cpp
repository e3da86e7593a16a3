#include <cstdio>
#include <utility>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/text_reports.h"
#include "options/json_reports.h"

namespace lanewise::cli {
namespace {

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void execute(CompileCommand command) {
  command.options.print = print_to_stderr;
  command.options.warn = [&](std::string_view message) {
    command.fatal_warnings ? fail("{}", message) : print_warning(command.input, message);
  };
  command.options.free_memory = false;
  command.options.time_passes = command.stats != StatsFormat::none;
  CompileResult result;
  const Paths inputs = with_input(command.input, command.options,
                                  [&](const std::string& ir) { result = compile(ir, command.options); });
  std::vector<Output> outputs;
  outputs.push_back({command.output, std::move(result.output)});
  std::string stats;
  if (command.stats != StatsFormat::none) {
    stats = command.stats == StatsFormat::json ? options::stats_json(result) : stats_text(result);
    if (command.output != "-") outputs.push_back({"-", std::exchange(stats, "")});
  }
  write_files(outputs, inputs);
  print_to_stderr(stats);
}

}  // namespace lanewise::cli
