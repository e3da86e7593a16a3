// lanewise in the places of the two programs that clang runs to link device code.

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "cli/linker_words.h"
#include "cli/process.h"
#include "cli/supervise.h"
#include "driver/pipeline.h"
#include "support/format.h"

namespace lanewise::cli {
namespace {

/// clang names the output STEM.out, or STEM.img under the new driver. With -fgpu-rdc there may be no suffix.
std::string assembly_beside(const std::string& output) {
  const std::string extension = extension_of(output);
  const bool is_suffix = extension == ".out" || extension == ".img";
  return output.substr(0, output.size() - (is_suffix ? extension.size() : 0)) + ".s";
}

Command parse(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  std::vector<char*> pointers = argument_vector(words);
  pointers.pop_back();
  return parse_compile(pointers);
}

Compiled compile_line(const LinkerLine& line) {
  if (!line.refusals.empty()) {
    std::string causes;
    for (const std::string& cause : line.refusals) causes += (causes.empty() ? "" : "; ") + cause;
    fail_usage("{}", causes);
  }
  auto command = std::get<CompileCommand>(parse(line.translated, line.own));
  command.options.infer_hidden_arguments = true;
  command.fatal_warnings = line.fatal_warnings;
  command.input.other_files = line.files;
  command.input.linker_words = line.for_join;
  if (line.saves_temporaries && command.options.file_type == FileType::code_object && command.output != "-")
    command.assembly = assembly_beside(command.output);
  return compile_to_memory(std::move(command));
}

[[noreturn]] void fall_back(const LinkerLine& line, std::string cause) {
  // An error has a line for each of its causes.
  for (size_t end = 0; (end = cause.find('\n', end)) != std::string::npos;) cause.replace(end, 1, "; ");
  const Output output{line.output.empty() ? "a.out" : line.output};
  refuse_overlap({&output, 1}, line.files);
  print_diagnostic("warning", format_text("{}; LLVM compiles this instead, unless clang gets "
                                          "-Xoffload-linker --lanewise-strict",
                                          cause));
  Words words{llvm_tool("ld.lld")};
  words.insert(words.end(), line.for_lld.begin(), line.for_lld.end());
  become(words);
}

}  // namespace

void execute(const LinkCommand& command) {
  const LinkerLine line = read_linker_line(command.words);
  // A mistake in lanewise's own options is no reason to change the back end, so they are read alone first.
  if (!line.own.empty()) {
    const Command own = parse({"-filetype=null", "-o", "/dev/null", "-"}, line.own);
    if (const auto* answer = std::get_if<PrintCommand>(&own)) return execute(*answer);
    const CompileOptions& options = std::get<CompileCommand>(own).options;
    if (options.file_type != FileType::none)
      fail_usage("--lanewise-filetype: the link needs a code object; --save-temps keeps the assembly");
    check_pass_options(options);
  }
  Compiled compiled;
  try {
    compiled = compile_line(line);
  } catch (const Error& error) {
    // Standard input cannot be read a second time.
    if (line.is_strict || line.fatal_warnings || std::ranges::count(line.inputs, "-") != 0) throw;
    fall_back(line, error.what());
  }
  deliver(compiled);
}

// The real wrapper runs a second clang for each processor's link, and does not tell it of -B.
void execute(const WrapCommand& command) {
  constexpr std::string_view kForCompiler = "--device-compiler=";
  // The option holds for one spelling of the triple, and later releases of LLVM have others.
  std::set<std::string> triples{"amdgcn-amd-amdhsa"};
  for (std::string_view word : command.words) {
    if (!word.starts_with(kForCompiler)) continue;
    word.remove_prefix(kForCompiler.size());
    if (word.starts_with("amdg")) triples.emplace(word.substr(0, word.find('=')));
  }
  const std::filesystem::path linker = std::filesystem::absolute(command.program).replace_filename("lld");
  Words words{llvm_tool("clang-linker-wrapper")};
  for (const std::string& triple : triples)
    words.push_back(format_text("{}{}=--ld-path={}", kForCompiler, triple, linker.native()));
  words.insert(words.end(), command.words.begin(), command.words.end());
  become(words);
}

}  // namespace lanewise::cli
