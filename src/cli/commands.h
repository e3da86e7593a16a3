#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "check/classes.h"
#include "cli/input.h"
#include "device/session.h"
#include "driver/compile.h"
#include "emulator/emulator.h"
#include "explain/explain.h"

namespace lanewise::cli {

enum class StatsFormat : uint8_t { none, text, json };

struct CompileCommand {
  Input input;
  std::string output;
  std::string assembly;  ///< If not empty, a further file, for the assembly text.
  CompileOptions options;
  StatsFormat stats = StatsFormat::none;
  bool resource_remarks = false;
  bool fatal_warnings = false;
};

/// lanewise as lld.
struct LinkCommand {
  std::vector<std::string> words;
};

/// lanewise as clang-linker-wrapper, which links device code for the new offload driver and for OpenMP.
struct WrapCommand {
  std::string program;  ///< The path that clang ran. `lld` is beside it.
  std::vector<std::string> words;
};

struct RunCommand {
  std::string code_object;
  std::string out_dir;
  emulator::Launch launch;  ///< Without its arguments.
  std::vector<std::string> arguments;
  uint32_t buffer_slack = 0;
  bool keep_going = false;
  StatsFormat profile = StatsFormat::none;
};

struct ExecCommand {
  device::Session session;
  StatsFormat profile = StatsFormat::none;
  std::string profile_file;          ///< Empty for standard error.
  std::vector<std::string> program;  ///< With its arguments.
};

struct CheckCommand {
  std::string code_object;
  check::Policy policy;
  bool json = false;
};

struct ExplainCommand {
  Input input{.debug_information = true};
  explain::Options options{.reads_sources = true};
  std::string beside;
  std::string html;
  bool json = false;
};

/// Text that needs no input, such as the help.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<CompileCommand, LinkCommand, WrapCommand, RunCommand, ExecCommand, CheckCommand,
                             ExplainCommand, PrintCommand>;

/// `words` are those after `program`, whose name may choose the command. Throws `UsageError`.
Command parse_command_line(const std::string& program, std::span<const char* const> words);

/// The same for the command that has no name. It gives a `CompileCommand` or a `PrintCommand`.
Command parse_compile(std::span<const char* const> words);

/// What a compile has made and not yet written.
struct Compiled {
  std::vector<Output> outputs;
  Paths inputs;
  std::string report;  ///< For standard error.
};

Compiled compile_to_memory(CompileCommand command);
void deliver(const Compiled& compiled);

void execute(CompileCommand command);
void execute(const LinkCommand& command);
[[noreturn]] void execute(const WrapCommand& command);
void execute(RunCommand command);
[[noreturn]] void execute(ExecCommand command);
void execute(const CheckCommand& command);
void execute(ExplainCommand command);
void execute(const PrintCommand& command);

}  // namespace lanewise::cli
