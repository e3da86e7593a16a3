#include "options/compile_options.h"

#include <algorithm>

#include "support/error.h"
#include "target/choice.h"

namespace lanewise::options {
namespace {

constexpr std::array<Choice<FileType>, 4> kFileTypes{{{"hsaco", FileType::code_object},
                                                      {"obj", FileType::relocatable},
                                                      {"asm", FileType::assembly},
                                                      {"null", FileType::none}}};
constexpr std::array<Choice<bool>, 1> kArchitectures{{{"amdgcn"}}};
constexpr std::array<Choice<bool>, 3> kRelocationModels{{{"pic"}, {"static"}, {"dynamic-no-pic"}}};
constexpr std::array<Choice<Contraction>, 3> kContractions{
    {{"fast", Contraction::fast}, {"on", Contraction::on}, {"off", Contraction::off}}};

void add_target_options(Parser& parser, CompileOptions& options) {
  parser.add("-mcpu", "NAME", "The processor or a target id; by default the module's",
             [&](const std::string& id) {
               settle(read_target_id(id));
               options.processor = id;
             });
  parser.add("-mattr", "FEATURES", "Such as +wavefrontsize64,-xnack", [&](const std::string& list) {
    for (const std::string_view feature : split_at_commas(list)) {
      if (feature.empty()) continue;
      if (TargetChoice unused; !read_feature(feature, unused))
        fail_usage("-mattr: '{}' is not + or - and one of {}", feature, kFeatureNames);
      options.features.emplace_back(feature);
    }
  });
  parser.add("-mtriple", "TRIPLE", "As for llc; only amdgcn-amd-amdhsa", [](const std::string& triple) {
    if (!triple.starts_with("amdgcn-") || triple.find("-amdhsa") == std::string::npos)
      fail_usage("-mtriple: '{}' is not amdgcn-amd-amdhsa", triple);
  });
  parser.add("-march", "amdgcn", "As for llc",
             [](const std::string& name) { choose(kArchitectures, name, "-march"); });
  parser.add("-relocation-model", "MODEL", "As for llc; the code is always position-independent",
             [](const std::string& name) { choose(kRelocationModels, name, "-relocation-model"); });
  parser.add("-amdhsa-code-object-version", "4|5|6", "For a module that names none (default 6)",
             [&](const std::string& text) {
               options.code_object_version = parse_number(text, 4, 6, "-amdhsa-code-object-version");
             });
}

void add_code_options(Parser& parser, CompileOptions& options) {
  parser.add("-filetype", "TYPE", "hsaco (loadable; the default), obj (for ld.lld), asm or null",
             [&](const std::string& name) { options.file_type = choose(kFileTypes, name, "-filetype"); });
  parser.add_number("-O", "0..3", "The optimization level (default 3, which runs the same passes as 2)",
                    options.optimization_level, 0, 3);
  parser.add(
      "-fp-contract", "fast|on|off", "Fuse into FMAs always, where the IR allows (default) or never",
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
  add_threads_option(parser, options.threads);
}

void add_shader_options(Parser& parser, ShaderOptions& options) {
  parser.add("--entry", "NAME", "SPIR-V: the entry point, if there are several", options.entry);
  parser.add_list("--spec", "ID=VALUE,...", "SPIR-V: set specialization constants", options.specializations);
  parser.add_flag("--robust-buffers", options.robust_buffers,
                  "SPIR-V: outside a buffer, loads give zero and writes do nothing");
  parser.add_number("--unsized-descriptors", "N",
                    "SPIR-V: the length of unsized descriptor arrays (default 16)",
                    options.unsized_descriptors, 1, UINT16_MAX);
}

void add_debugging_options(Parser& parser, CompileOptions& options) {
  parser.add_flag("--verify", options.verify, "Check the program after every pass");
  parser.add_flag("--check-allocation,!--no-check-allocation", options.check_allocation,
                  "Check only the register allocation; the default as lld");
  parser.add_list("--print-after", "PASS,...",
                  "Print the program to standard error after these passes, or `all`", options.print_after);
  parser.add_list("--print-before", "PASS,...", "The same before them", options.print_before);
  parser.add_list("--disable-pass", "PASS,...", "Skip these optional passes, to find which is at fault",
                  options.disabled_passes);
}

}  // namespace

void add_compile_options(Parser& parser, CompileOptions& options) {
  add_target_options(parser, options);
  add_code_options(parser, options);
  add_shader_options(parser, options.shader);
  add_debugging_options(parser, options);
  // `normalize` replaces this option by what it stands for, so no value reaches the handler.
  parser.add(kLlvmPrefixOption, "OPTION", "One of LLVM's options, which may also stand alone, as for llc",
             Parser::Handler());
}

void add_explain_options(Parser& parser, explain::Options& options) {
  parser.add("--kernel", "NAME", "Only this kernel", options.kernel);
  add_compile_options(parser, options.compile);
}

}  // namespace lanewise::options
