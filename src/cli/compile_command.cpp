#include <cstdio>
#include <utility>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/resource_remarks.h"
#include "cli/text_reports.h"
#include "options/json_reports.h"

namespace lanewise::cli {
namespace {

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Compiled compile_to_memory(CompileCommand command) {
  command.options.print = print_to_stderr;
  command.options.warn = [&](std::string_view message) {
    command.fatal_warnings ? fail("{}", message) : print_warning(command.input, message);
  };
  command.options.free_memory = false;
  command.options.time_passes = command.stats != StatsFormat::none;
  command.options.with_assembly = !command.assembly.empty();
  ResourceRemarks remarks(command.options.dynamic_lds_bytes);
  if (command.resource_remarks) command.options.observer = &remarks;
  CompileResult result;
  Compiled compiled;
  compiled.inputs = with_input(command.input, command.options,
                               [&](const std::string& ir) { result = compile(ir, command.options); });
  compiled.outputs.push_back({command.output, std::move(result.output)});
  if (!command.assembly.empty()) compiled.outputs.push_back({command.assembly, std::move(result.assembly)});
  compiled.report = remarks.text();
  if (command.stats != StatsFormat::none) {
    std::string stats = command.stats == StatsFormat::json ? options::stats_json(result) : stats_text(result);
    if (command.output == "-") {
      compiled.report += stats;
    } else {
      compiled.outputs.push_back({"-", std::move(stats)});
    }
  }
  return compiled;
}

void deliver(const Compiled& compiled) {
  write_files(compiled.outputs, compiled.inputs);
  print_to_stderr(compiled.report);
}

void execute(CompileCommand command) { deliver(compile_to_memory(std::move(command))); }

void execute(const PrintCommand& command) { print(command.text); }

}  // namespace lanewise::cli
