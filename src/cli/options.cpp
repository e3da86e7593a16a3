#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "cli/commands.h"
#include "cli/numbers.h"
#include "cli/parser.h"
#include "support/error.h"
#include "support/format.h"
#include "target/choice.h"

namespace lanewise::cli {
namespace {

constexpr unsigned kMaxThreads = 1024;

constexpr const char* kCompileFooter = R"(Examples:
  lanewise saxpy.cl -mcpu=gfx1100 -o saxpy.hsaco --stats
  lanewise gemm.hip -mcpu=gfx942 -DTILE=64 -Iinclude -g
  lanewise kernel.bc -mcpu=gfx1100 -filetype=asm -o -
  lanewise kernel.ll -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -filetype=obj
  clang-22 -x hip app.hip -foffload-lto -B /usr/libexec/lanewise ...

`lanewise run` runs a kernel on the CPU: see `lanewise run --help`.
`lanewise check` looks for faults in a code object: see `lanewise check --help`.
`lanewise explain` says what slows a kernel: see `lanewise explain --help`.
Exit status: 0 done, 1 bad input, 2 bad usage.)";

constexpr const char* kRunFooter = R"(Each ARG is one explicit argument of the kernel, in order:
  buffer:PATH   global memory with the bytes of a raw or .npy file; the result
                goes to DIR/argN.bin or DIR/argN.npy, with N counted from 0
  null          a null pointer
  local:BYTES   a pointer to that much LDS
  image:PATH.npy[:OPTION,...]
                an OpenCL image, written back like a buffer. Options: 1d 2d 3d
                1darray 2darray 1dbuffer; norm; bgra argb abgr alpha intensity
                luminance
  sampler:[OPTION,...]
                nearest linear; normalized; edge border repeat mirror
  hex:BYTES     these bytes by value, in memory order
  TYPE:N[,N...] a number or vector: i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64
Or each is NAME=ARG, in any order, and results go to DIR/NAME.bin or .npy.
A shader's names are set0.binding1, push_constants and so on.

Example:
  lanewise run saxpy.hsaco saxpy --global 1024 --local 64 --out-dir out \
      f32:2.5 buffer:x.npy buffer:y.npy u32:1024

Exit status: 0 done, 1 bad input or a fault in the kernel, 2 bad usage.)";

constexpr const char* kCheckFooter = R"(Each finding is one line on standard output:
  KERNEL: ADDRESS: INSTRUCTION: CAUSE

Exit status: 0 clean, 1 findings or bad input, 2 bad usage.)";

constexpr const char* kExplainFooter = R"(Examples:
  lanewise explain blur.cl -mcpu=gfx1100 --html blur.html
  lanewise explain gemm.bc --kernel gemm --beside llvm.hsaco --json

IR needs debug information for source lines; clang's -gline-tables-only is enough.
Exit status: 0 done, 1 bad input, 2 bad usage.)";

template <typename Value>
struct Choice {
  std::string_view name;
  Value value;
};

constexpr std::array<Choice<FileType>, 4> kFileTypes{{{"hsaco", FileType::code_object},
                                                      {"obj", FileType::relocatable},
                                                      {"asm", FileType::assembly},
                                                      {"null", FileType::none}}};
constexpr std::array<Choice<bool>, 1> kArchitectures{{{"amdgcn"}}};
constexpr std::array<Choice<bool>, 3> kRelocationModels{{{"pic"}, {"static"}, {"dynamic-no-pic"}}};
constexpr std::array<Choice<Contraction>, 3> kContractions{
    {{"fast", Contraction::fast}, {"on", Contraction::on}, {"off", Contraction::off}}};
constexpr std::array<Choice<StatsFormat>, 2> kStatsFormats{
    {{"text", StatsFormat::text}, {"json", StatsFormat::json}}};

template <typename Value, size_t Size>
Value choose(const std::array<Choice<Value>, Size>& choices, std::string_view name, std::string_view option) {
  std::string names;
  for (const Choice<Value>& choice : choices) {
    if (choice.name == name) return choice.value;
    names.append(names.empty() ? "" : ", ").append(choice.name);
  }
  fail_usage("{}: '{}' is not one of {}", option, name, names);
}

std::string version_text() {
  std::string text = "lanewise " LANEWISE_VERSION "\nprocessors:";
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

void add_target_options(Parser& parser, CompileOptions& options) {
  parser.add("--mcpu", "NAME", "The processor or a target id; by default the module's",
             [&](const std::string& id) {
               settle(read_target_id(id));
               options.processor = id;
             });
  parser.add("--mattr", "FEATURES", "Such as +wavefrontsize64,-xnack", [&](const std::string& list) {
    for (const std::string_view feature : split_at_commas(list)) {
      if (feature.empty()) continue;
      if (TargetChoice unused; !read_feature(feature, unused))
        fail_usage("-mattr: '{}' is not + or - and one of {}", feature, kFeatureNames);
      options.features.emplace_back(feature);
    }
  });
  parser.add("--mtriple", "TRIPLE", "As for llc; only amdgcn-amd-amdhsa", [](const std::string& triple) {
    if (!triple.starts_with("amdgcn-") || triple.find("-amdhsa") == std::string::npos)
      fail_usage("-mtriple: '{}' is not amdgcn-amd-amdhsa", triple);
  });
  parser.add("--march", "amdgcn", "As for llc",
             [](const std::string& name) { choose(kArchitectures, name, "-march"); });
  parser.add("--relocation-model", "MODEL", "As for llc; the code is always position-independent",
             [](const std::string& name) { choose(kRelocationModels, name, "-relocation-model"); });
  parser.add("--amdhsa-code-object-version", "5|6", "For a module that names none (default 6)",
             [&](const std::string& text) {
               options.code_object_version = parse_number(text, 5, 6, "-amdhsa-code-object-version");
             });
  parser.app().add_flag_callback(
      "--list-targets", [] { throw CLI::CallForVersion(targets_text(), 0); },
      "Print the processors, with their wave sizes and settings");
}

void add_code_options(Parser& parser, CompileOptions& options) {
  parser.add("--filetype", "TYPE", "hsaco (loadable; the default), obj (for ld.lld), asm or null",
             [&](const std::string& name) { options.file_type = choose(kFileTypes, name, "-filetype"); });
  parser.add_number("-O", "0..3", "The optimization level (default 3)", options.optimization_level, 0, 3);
  parser.add(
      "--fp-contract", "fast|on|off", "Fuse into FMAs always, where the IR allows (default) or never",
      [&](const std::string& name) { options.contraction = choose(kContractions, name, "-fp-contract"); });
  parser.add_number("--dynamic-lds", "BYTES", "LDS that the launch will add, which limits occupancy",
                    options.dynamic_lds_bytes, 0, UINT32_MAX);
  parser.add_number("--max-sgprs", "N", "Use at most this many SGPRs, besides VCC", options.max_sgprs, 1,
                    UINT16_MAX);
  parser.add_number("--max-vgprs", "N", "Use at most this many VGPRs", options.max_vgprs, 1, UINT16_MAX);
  parser.add_flag("--spill-to-lds", options.spill_to_lds,
                  "Spill VGPRs to spare LDS before scratch, where that is safe");
  parser.add_flag("!--no-dual-issue", options.dual_issue, "Form no dual-issue pairs");
  parser.add_number("--preload-arguments", "N", "Have up to N kernel arguments arrive in SGPRs",
                    options.preloaded_arguments, 0, UINT32_MAX);
  parser.add_flag("!--no-preload", options.preload, "Have none arrive there, not even those marked inreg");
  parser.add("-j", "N", "Threads (default 1); 0 is one for each core", [&](const std::string& text) {
    options.threads = parse_number(text, 0, kMaxThreads, "-j");
    if (options.threads == 0) options.threads = std::max(std::thread::hardware_concurrency(), 1U);
  });
}

void add_shader_options(Parser& parser, ShaderOptions& options) {
  parser.add("--entry", "NAME", "SPIR-V: the entry point, if there are several", options.entry);
  parser.add("--spec", "ID=VALUE,...", "SPIR-V: set specialization constants", [&](const std::string& list) {
    for (const std::string_view each : split_at_commas(list)) options.specializations.emplace_back(each);
  });
  parser.add_flag("--robust-buffers", options.robust_buffers,
                  "SPIR-V: outside a buffer, loads give zero and writes do nothing");
  parser.add_number("--unsized-descriptors", "N",
                    "SPIR-V: the length of unsized descriptor arrays (default 16)",
                    options.unsized_descriptors, 1, UINT16_MAX);
}

void add_inspection_options(Parser& parser, CompileOptions& options) {
  parser.add_flag("--verify", options.verify, "Check the program after every pass");
  parser.add_flag("--check-allocation,!--no-check-allocation", options.check_allocation,
                  "Check only the register allocation; the default as lld");
  parser.add("--print-after", "PASS,...", "Print the program to standard error after these passes, or `all`",
             [&](const std::string& list) {
               for (const std::string_view pass : split_at_commas(list)) {
                 options.print_after.emplace_back(pass);
               }
             });
}

/// Those that the library takes too.
void add_compile_options(Parser& parser, CompileOptions& options) {
  add_target_options(parser, options);
  add_code_options(parser, options);
  add_shader_options(parser, options.shader);
  add_inspection_options(parser, options);
  parser.add_llvm_options("One of LLVM's options, which may also stand alone, as for llc",
                          [&](const std::string& word) {
                            const std::optional<std::string> own = translate_llvm_option(word);
                            if (!own) return;
                            Parser inner("lanewise", "", "");
                            const std::array words{own->c_str()};
                            inner.declare_only_for(words);
                            add_compile_options(inner, options);
                            inner.parse_without_printing(words);
                          });
}

const CLI::Option* add_input_options(Parser& parser, Input& input) {
  const CLI::Option* path =
      parser.add("INPUT", "", "LLVM IR, SPIR-V, .cl or .hip; - or none for standard input", input.path);
  const auto passing = [&input](const char* prefix) {
    return [&input, prefix](const std::string& value) { input.clang_options.push_back(prefix + value); };
  };
  parser.add("-D", "NAME[=VALUE]", "Define a macro in .cl or .hip source", passing("-D"));
  parser.add("-I", "DIR", "Look for its headers here too", passing("-I"));
  parser.add_flag("-g", input.line_tables, "Give its code a line table");
  parser.add("--clang-option", "WORD", "Pass this on, as in --clang-option=-cl-std=CL2.0", passing(""));
  parser.add("--clang", "PROGRAM", "The clang to run (default clang-22)", input.clang)
      ->envname("LANEWISE_CLANG");
  parser.add("--rocm-path", "DIR", "Holds the device library (default /opt/rocm)", input.rocm_path)
      ->envname("ROCM_PATH");
  return path;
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

void add_report_option(Parser& parser, const char* option, std::string_view what, StatsFormat& format) {
  parser.app()
      .add_flag(option)
      ->description(format_text("Print {}; also {}=json", what, option))
      ->each([option, &format](const std::string& name) {
        // CLI11 gives a flag with no value the value "true".
        format = name == "true" ? StatsFormat::text : choose(kStatsFormats, name, option);
      });
}

Command parse_compile(std::span<const char* const> words) {
  CompileCommand command;
  Parser parser("lanewise", "Compiles LLVM IR or SPIR-V for an AMD GPU.", kCompileFooter);
  parser.app().set_version_flag("--version", version_text, "Print the version and the known processors");
  const CLI::Option* input = add_input_options(parser, command.input);
  parser.add("-o", "OUT", "The output; by default beside the input. - is standard output", command.output);
  add_compile_options(parser, command.options);
  add_report_option(parser, "--stats", "registers, occupancy and time by pass", command.stats);
  if (auto print = parser.parse(words)) return *print;

  const bool binary = command.options.file_type == FileType::code_object ||
                      command.options.file_type == FileType::relocatable;
  if (input->empty() && (words.empty() || isatty(STDIN_FILENO)))
    fail_usage("no input; see `lanewise --help`");
  if (command.output.empty()) command.output = default_output(command);
  if (command.output == "-" && binary && isatty(STDOUT_FILENO)) {
    fail_usage("a code object is not written to a terminal; use -filetype=asm, or name a file with -o");
  }
  return command;
}

template <typename Number>
CLI::Option* add_axes(Parser& parser, const char* name, const char* description, std::array<Number, 3>& axes,
                      unsigned* count = nullptr) {
  return parser.add(name, "X[,Y,Z]", description,
                    [name, unset = axes, &axes, count](const std::string& text) {
                      const std::vector<std::string_view> pieces = split_at_commas(text);
                      if (pieces.size() > axes.size())
                        fail_usage("{}: '{}' has more than three dimensions", name, text);
                      axes = unset;
                      if (count != nullptr) *count = pieces.size();
                      for (unsigned i = 0; i < pieces.size(); ++i) {
                        axes[i] = parse_number(pieces[i], unset[i], std::numeric_limits<Number>::max(), name);
                      }
                    });
}

/// Those that the library takes too.
void add_launch_options(Parser& parser, emulator::Launch& launch) {
  add_axes(parser, "--global", "Work-items in the grid", launch.global_size, &launch.dimensions);
  add_axes(parser, "--local", "Work-items in a group", launch.local_size);
  add_axes(parser, "--groups", "Work-groups of the kernel's own size, in place of those two",
           launch.groups.emplace(launch.global_size), &launch.dimensions);
  add_axes(parser, "--offset", "The first global id (default 0)", launch.global_offset);
  parser.add_number("--dynamic-lds", "BYTES", "LDS to add after the kernel's own", launch.dynamic_lds_bytes,
                    0, UINT32_MAX);
  parser.add_number("--step-limit", "N", "The most instructions that one work-group may issue",
                    launch.step_limit, 1, UINT64_MAX);
}

void check_dimensions(Parser& parser, emulator::Launch& launch) {
  const bool counts_groups = parser.app().count("--groups") != 0;
  if (!counts_groups) launch.groups.reset();
  for (const char* name : {"--global", "--local"}) {
    if ((parser.app().count(name) != 0) == counts_groups)
      fail_usage("{} {}; see `lanewise run --help`", name,
                 counts_groups ? "cannot go with --groups" : "is required");
  }
  for (unsigned axis = launch.dimensions; axis < launch.local_size.size(); ++axis) {
    if (launch.local_size[axis] != 1) fail_usage("--local has more dimensions than --global");
    if (launch.global_offset[axis] != 0) fail_usage("--offset has more dimensions than --global");
  }
}

Command parse_run(std::span<const char* const> words) {
  RunCommand command;
  emulator::Launch& launch = command.launch;
  Parser parser("lanewise run", "Runs one kernel of any producer's code object on the CPU.", kRunFooter);
  parser.add("FILE", "", "A loadable code object; - for standard input", command.code_object)->required();
  parser.add("KERNEL", "", "The kernel's name", launch.kernel)->required();
  parser.add("ARG", "", "See below", [&](const std::string& word) { command.arguments.push_back(word); })
      ->expected(0, -1)
      ->allow_extra_args();
  add_launch_options(parser, launch);
  parser.add("--out-dir", "DIR", "Receives the buffers afterwards; made if missing", command.out_dir)
      ->required();
  add_report_option(parser, "--profile", "exact counts and estimated cycles", command.profile);
  constexpr unsigned kMaxSlack = 1 << 20;
  parser.add_number("--buffer-slack", "BYTES", "Allow accesses this far past each buffer (default 0)",
                    command.buffer_slack, 0, kMaxSlack);
  parser.app().get_option("--buffer-slack")->envname("LANEWISE_BUFFER_SLACK");
  if (auto print = parser.parse(words)) return *print;

  check_dimensions(parser, launch);
  if (command.out_dir.empty()) fail_usage("--out-dir is empty");
  return command;
}

Command parse_check(std::span<const char* const> words) {
  CheckCommand command;
  Parser parser("lanewise check", "Finds missing waits, hazards and wrong descriptors in any code object.",
                kCheckFooter);
  parser.add("FILE", "", "A loadable code object; - for standard input", command.code_object)->required();
  if (auto print = parser.parse(words)) return *print;
  return command;
}

/// Those that the library takes too.
void add_explain_options(Parser& parser, explain::Options& options) {
  parser.add("--kernel", "NAME", "Only this kernel", options.kernel);
  add_compile_options(parser, options.compile);
}

Command parse_explain(std::span<const char* const> words) {
  ExplainCommand command;
  Parser parser("lanewise explain",
                "Reports a kernel's registers, occupancy, spills and divergence by source line.",
                kExplainFooter);
  parser.add("--html", "OUT", "Also write a page with a chart, the source and the assembly", command.html);
  parser.add_flag("--json", command.json, "Print JSON in place of text");
  parser.add("--beside", "FILE", "Compare with this code object of another compiler", command.beside);
  add_explain_options(parser, command.options);
  const CLI::Option* input = add_input_options(parser, command.input);
  if (auto print = parser.parse(words)) return *print;
  if (input->empty() && (words.empty() || isatty(STDIN_FILENO)))
    fail_usage("no input; see `lanewise explain --help`");
  if (command.json && command.html == "-")
    fail_usage("--json and --html cannot both write to standard output");
  return command;
}

}  // namespace

Command parse_command_line(std::span<const char* const> words) {
  const std::string_view first = words.empty() ? "" : words[0];
  if (first == "-flavor") return parse_linker_words(words);
  if (first == "explain") return parse_explain(words.subspan(1));
  if (first == "check") return parse_check(words.subspan(1));
  return first == "run" ? parse_run(words.subspan(1)) : parse_compile(words);
}

CompileOptions parse_compile_options(std::span<const char* const> words) {
  CompileOptions options;
  Parser parser("lanewise", "", "");
  parser.declare_only_for(words);
  add_compile_options(parser, options);
  parser.add_flag("--with-asm", options.with_assembly);
  parser.parse_without_printing(words);
  return options;
}

explain::Options parse_explain_options(std::span<const char* const> words) {
  explain::Options options;
  Parser parser("lanewise explain", "", "");
  add_explain_options(parser, options);
  parser.add_flag("--read-sources", options.reads_sources);
  parser.parse_without_printing(words);
  return options;
}

emulator::Launch parse_launch_options(std::span<const char* const> words) {
  emulator::Launch launch;
  Parser parser("lanewise run", "", "");
  add_launch_options(parser, launch);
  parser.parse_without_printing(words);
  check_dimensions(parser, launch);
  return launch;
}

}  // namespace lanewise::cli
