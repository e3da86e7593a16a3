// The program's commands: their help, and their options for input and output.

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.h"
#include "cli/resource_remarks.h"
#include "options/check_options.h"
#include "options/compile_options.h"
#include "options/launch_options.h"
#include "support/error.h"
#include "support/format.h"
#include "support/version.h"
#include "target/choice.h"

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace lanewise::cli {
namespace {

using options::Choice;
using options::Parser;

constexpr const char* kCompileFooter = R"(Examples:
  lanewise saxpy.cl -mcpu=gfx1100 -o saxpy.hsaco --stats
  lanewise gemm.hip -mcpu=gfx942 -DTILE=64 -Iinclude -g
  lanewise kernel.bc -mcpu=gfx1100 -filetype=asm -o -
  lanewise kernel.ll -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -filetype=obj
  clang-22 -x hip app.hip -foffload-lto -B /usr/libexec/lanewise ...

`lanewise run` runs a kernel on the CPU: see `lanewise run --help`.
`lanewise exec` runs a HIP program on a virtual GPU: see `lanewise exec --help`.
`lanewise check` looks for faults in a code object: see `lanewise check --help`.
`lanewise explain` says what slows a kernel: see `lanewise explain --help`.
Exit status: 0 done, 1 bad input, 2 bad usage.)";

constexpr const char* kRunFooter = R"(Each ARG is one explicit argument of the kernel, in order:
  buffer:PATH   global memory with the bytes of a raw or .npy file; the result
                goes to DIR/argN.bin or DIR/argN.npy, with N counted from 0
  unset:BYTES   a buffer of that size, which --sanitize takes as never set
  null          a null pointer
  local:BYTES   a pointer to that much LDS
  image:PATH.npy[:OPTION,...]
                an image, written back like a buffer. Options: 1d 2d 3d 1darray
                2darray 1dbuffer cube cubearray 2dms 2dmsarray; norm; bgra argb
                abgr alpha intensity luminance
  sampler:[OPTION,...]
                nearest linear; normalized; edge border repeat mirror; never
                less equal lequal greater notequal gequal always
  hex:BYTES     these bytes by value, in memory order
  TYPE:N[,N...] a number or vector: i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64
Or each is NAME=ARG, in any order, and results go to DIR/NAME.bin or .npy.
A shader's names are set0.binding1, push_constants and so on. Where a kernel has
none, they are arg0, arg1 and so on. Repeat a name to join a structure's fields.

Example:
  lanewise run saxpy.hsaco saxpy --global 1024 --local 64 --out-dir out \
      f32:2.5 buffer:x.npy buffer:y.npy u32:1024

Exit status: 0 done, 1 bad input or a fault in the kernel, 2 bad usage.)";

constexpr const char* kExecFooter =
    R"(The program and its arguments follow `--`. It runs on the ROCm that it links.

Examples:
  lanewise exec -mcpu=gfx942 -- ./app input.dat
  lanewise exec -mcpu=gfx1100 --sanitize --keep-going -- ctest

Exit status: the program's; 1 after a fault or a finding, 2 for bad usage.)";

constexpr const char* kCheckFooter = R"(Each finding is one line on standard output:
  KERNEL: ADDRESS: INSTRUCTION: CAUSE [SEVERITY: CLASS]

Exit status: 0 no errors, 1 errors or bad input, 2 bad usage.

Each CLASS is one of these, or `all` for those that no option names:
)";

constexpr const char* kExplainFooter = R"(Examples:
  lanewise explain blur.cl -mcpu=gfx1100 --html blur.html
  lanewise explain gemm.bc --kernel gemm --beside llvm.hsaco --json

IR needs debug information for source lines; clang's -gline-tables-only is enough.
Exit status: 0 done, 1 bad input, 2 bad usage.)";

constexpr std::array<Choice<StatsFormat>, 2> kStatsFormats{
    {{"text", StatsFormat::text}, {"json", StatsFormat::json}}};

std::string version_text() {
  std::string text = format_text("{}\nprocessors:", producer());
  for (const Processor& processor : processors()) text.append(" ").append(processor.name);
  return text + "\n";
}

std::string targets_text() {
  std::string text = format_text("{:<17}{:<12}{}\n", "processor", "wave sizes", "target id settings");
  for (const Processor& processor : processors()) {
    std::string line =
        format_text("{:<17}{:<11}", processor.name, default_wave_size(processor) == 32 ? "32 64" : "64");
    if (processor.features.has(Feature::sramecc)) line += " sramecc";
    if (processor.features.has(Feature::xnack)) line += " xnack";
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

void add_input_options(Parser& parser, Input& input) {
  parser.add("INPUT", "", "LLVM IR, SPIR-V, .cl or .hip; - or none for standard input", input.path);
  const auto passing = [&input](const char* prefix) {
    return [&input, prefix](const std::string& value) { input.clang_options.push_back(prefix + value); };
  };
  parser.add("-D", "NAME[=VALUE]", "Define a macro in .cl or .hip source", passing("-D"));
  parser.add("-I", "DIR", "Look for its headers here too", passing("-I"));
  parser.add_flag("-g", input.debug_information, "Give its code debug information; at -O0, of variables too");
  parser.add("--clang-option", "WORD", "Pass this on, as in --clang-option=-cl-std=CL2.0", passing(""));
  parser.add("--clang", "PROGRAM", "The clang to run (default clang-22)", input.clang,
             {.environment = "LANEWISE_CLANG"});
  parser.add("--rocm-path", "DIR", "Holds the device library (default /opt/rocm)", input.rocm_path,
             {.environment = "ROCM_PATH"});
}

/// Standard input is the default, but not for a bare command or a terminal, where the user would only wait.
void require_input(const Parser& parser, std::span<const char* const> words, std::string_view command) {
  if (!parser.was_given("INPUT") && (words.empty() || isatty(STDIN_FILENO)))
    fail_usage("no input; see `{} --help`", command);
}

/// Binary files go beside the input, as with llc.
std::string default_output(const CompileCommand& command) {
  const FileType type = command.options.file_type;
  if (type == FileType::assembly || type == FileType::none) return "-";
  const std::filesystem::path input = command.input.path;
  const std::filesystem::path output =
      std::filesystem::path(input).replace_extension(type == FileType::relocatable ? ".o" : ".hsaco");
  if (output == input) fail_usage("the output would replace the input; name another file with -o");
  return input == "-" ? input : output;
}

void add_report_option(Parser& parser, const char* name, const char* help, StatsFormat& format) {
  parser.add_flag(name, "text", help,
                  [name, &format](const std::string& value) { format = choose(kStatsFormats, value, name); });
}

/// The options that print something about the compiler, and need no input.
class Queries {
 public:
  explicit Queries(Parser& parser) {
    parser.add_flag("--version", version_, "Print the version and the known processors");
    parser.add_flag("--list-targets", targets_, "Print the processors, with their wave sizes and settings");
    parser.add_flag("--print-pipeline", pipeline_, "Print the passes that the other options would run");
  }

  std::optional<PrintCommand> answer(const CompileOptions& options) const {
    if (version_) return PrintCommand{version_text()};
    if (targets_) return PrintCommand{targets_text()};
    if (pipeline_) return PrintCommand{pipeline_text(options)};
    return std::nullopt;
  }

 private:
  bool version_ = false, targets_ = false, pipeline_ = false;
};

Command parse_run(std::span<const char* const> words) {
  RunCommand command;
  emulator::Launch& launch = command.launch;
  Parser parser("lanewise run", "Runs one kernel of any producer's code object on the CPU.", kRunFooter);
  parser.add("FILE", "", "A loadable code object; - for standard input", command.code_object,
             {.required = true});
  parser.add("KERNEL", "", "The kernel's name", launch.kernel, {.required = true});
  parser.add("ARG", "", "See below", [&](const std::string& word) { command.arguments.push_back(word); },
             {.takes_the_rest = true});
  add_launch_options(parser, launch);
  add_run_options(parser, launch.settings, command.keep_going);
  parser.add("--out-dir", "DIR", "Receives the buffers afterwards; made if missing", command.out_dir,
             {.required = true});
  add_report_option(parser, "--profile", "Print exact counts and estimated cycles; also --profile=json",
                    command.profile);
  constexpr unsigned kMaxSlack = 1 << 20;  // Arbitrary; it bounds the memory added to each buffer.
  parser.add_number("--buffer-slack", "BYTES", "Allow accesses this far past each buffer (default 0)",
                    command.buffer_slack, 0, kMaxSlack, {.environment = "LANEWISE_BUFFER_SLACK"});
  if (const auto help = parser.parse(words)) return PrintCommand{*help};

  finish_launch(parser, launch);
  if (command.out_dir.empty()) fail_usage("--out-dir is empty");
  return command;
}

void choose_device(device::Session& session, const std::string& id) {
  const Target target = settle(read_target_id(id));
  if (target.processor->generic_version != 0)
    fail_usage("{} is a family of processors; -mcpu must name one of them", target.processor->name);
  if (target.generation() == Generation::gfx7)
    fail_usage("ROCr loads no code object for {}", target.processor->name);
  session.processor = target.processor;
  session.xnack = target.xnack;
  session.sramecc = target.sramecc;
}

Command parse_exec(std::span<const char* const> words) {
  ExecCommand command;
  device::Session& session = command.session;
  Parser parser("lanewise exec", "Runs a HIP or HSA program on a virtual GPU.", kExecFooter);
  parser.add("-mcpu", "ID", "The device, such as gfx1100 or gfx942:xnack+",
             [&](const std::string& id) { choose_device(session, id); });
  // The last two bounds are arbitrary, and above those of any card.
  parser.add_number("--devices", "N", "How many, all peers (default 1)", session.devices, 1,
                    device::kMaxDevices);
  parser.add_number("--compute-units", "N", "Of each device (default 16)", session.compute_units, 2, 1024);
  parser.add_number("--memory", "MIB", "Of each device (default 8192)", session.memory_mib, 256, 1 << 22);
  add_run_options(parser, session.settings, session.keep_going);
  add_report_option(parser, "--profile", "Print each kernel's counts and cycles; also --profile=json",
                    command.profile);
  parser.add("--profile-file", "OUT", "Write those here, and not to standard error", command.profile_file);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  const auto asks_for_help = [](std::string_view word) { return word == "-h" || word == "--help"; };
  if (dashes != words.end()) {
    command.program.assign(dashes + 1, words.end());
  } else if (std::ranges::none_of(words, asks_for_help)) {
    fail_usage("put `--` before the program; see `lanewise exec --help`");
  }
  const auto refuse = [](const std::string& word) { fail_usage("put `--` before the program, {}", word); };
  parser.add("PROGRAM", "", "See below", refuse);
  if (const auto help = parser.parse({words.begin(), dashes})) return PrintCommand{*help};

  if (session.processor == nullptr) fail_usage("-mcpu is required; see `lanewise exec --help`");
  if (default_wave_size(*session.processor) == 32 && session.compute_units % 2 != 0)
    fail_usage("--compute-units: {} has its compute units in pairs", session.processor->name);
  if (command.program.empty()) fail_usage("no program; see `lanewise exec --help`");
  if (parser.was_given("--profile-file") && command.profile == StatsFormat::none)
    command.profile = StatsFormat::text;
  session.settings.profile = command.profile != StatsFormat::none;
  return command;
}

Command parse_check(std::span<const char* const> words) {
  CheckCommand command;
  const std::string footer = kCheckFooter + options::describe_check_classes();
  Parser parser("lanewise check", "Finds missing waits, hazards and wrong descriptors in any code object.",
                footer.c_str());
  options::add_check_options(parser, command.policy);
  parser.add_flag("--json", command.json, "Print JSON in place of text");
  parser.add("FILE", "", "A loadable code object; - for standard input", command.code_object,
             {.required = true});
  if (const auto help = parser.parse(words)) return PrintCommand{*help};
  return command;
}

Command parse_explain(std::span<const char* const> words) {
  ExplainCommand command;
  Parser parser("lanewise explain",
                "Reports a kernel's registers, occupancy, spills and divergence by source line.",
                kExplainFooter);
  Queries queries(parser);
  parser.add("--html", "OUT", "Also write a page with a chart, the source and the assembly", command.html);
  parser.add_flag("--json", command.json, "Print JSON in place of text");
  parser.add("--beside", "FILE", "Compare with this code object of another compiler", command.beside);
  add_explain_options(parser, command.options);
  add_input_options(parser, command.input);
  if (const auto help = parser.parse(words)) return PrintCommand{*help};
  if (const auto answer = queries.answer(command.options.compile)) return *answer;
  require_input(parser, words, "lanewise explain");
  if (command.json && command.html == "-")
    fail_usage("--json and --html cannot both write to standard output");
  return command;
}

}  // namespace

Command parse_compile(std::span<const char* const> words) {
  CompileCommand command;
  Parser parser("lanewise", "Compiles LLVM IR or SPIR-V for an AMD GPU.", kCompileFooter);
  Queries queries(parser);
  add_input_options(parser, command.input);
  parser.add("-o", "OUT", "The output; by default beside the input. - is standard output", command.output);
  add_compile_options(parser, command.options);
  add_report_option(parser, "--stats", "Print registers, occupancy and time by pass; also --stats=json",
                    command.stats);
  parser.add(
      "-pass-remarks-analysis", "REGEX", "As for llc; kernel-resource-usage prints each kernel's resources",
      [&](const std::string& pattern) { command.resource_remarks = selects_resource_remarks(pattern); });
  if (const auto help = parser.parse(words)) return PrintCommand{*help};
  if (const auto answer = queries.answer(command.options)) return *answer;

  const bool binary = command.options.file_type == FileType::code_object ||
                      command.options.file_type == FileType::relocatable;
  require_input(parser, words, "lanewise");
  if (command.output.empty()) command.output = default_output(command);
  if (command.output == "-" && binary && isatty(STDOUT_FILENO)) {
    fail_usage("a code object is not written to a terminal; use -filetype=asm, or name a file with -o");
  }
  return command;
}

Command parse_command_line(const std::string& program, std::span<const char* const> words) {
  const std::filesystem::path name = std::filesystem::path(program).filename();
  const std::string_view first = words.empty() ? "" : words[0];
  if (first != "--version") {
    if (name == "clang-linker-wrapper") return WrapCommand{program, {words.begin(), words.end()}};
    if (name == "lld" || first == "-flavor") return LinkCommand{{words.begin(), words.end()}};
  }
  if (first == "explain") return parse_explain(words.subspan(1));
  if (first == "exec") return parse_exec(words.subspan(1));
  if (first == "check") return parse_check(words.subspan(1));
  return first == "run" ? parse_run(words.subspan(1)) : parse_compile(words);
}

}  // namespace lanewise::cli
