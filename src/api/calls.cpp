// The C functions that do the program's work, from memory to memory.

#include <lanewise.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "check/check.h"
#include "options/image_argument.h"
#include "options/json_reports.h"
#include "options/kernel_argument.h"
#include "parse_options.h"
#include "result.h"
#include "support/error.h"
#include "support/format.h"
#include "support/one_line.h"

namespace lanewise::api {
namespace {

using Kind = emulator::Argument::Kind;

std::span<const char* const> words_of(const char* const* options) {
  size_t count = 0;
  while (options != nullptr && options[count] != nullptr) ++count;
  return {options, count};
}

std::string_view bytes_of(const void* data, size_t size, std::string_view what) {
  if (data == nullptr && size != 0) fail_usage("{} is NULL, but its size is {}", what, size);
  return {static_cast<const char*>(data), size};
}

std::span<uint8_t> memory_of(const lanewise_argument& given) {
  return {static_cast<uint8_t*>(given.data), given.size};
}

emulator::Argument read_form(std::string_view form, const lanewise_argument& given) {
  const std::string_view head = form.substr(0, form.find(':'));
  const auto bytes = [&] { return bytes_of(given.data, given.size, "its data"); };
  if (form == "buffer" || form == "const-buffer") {
    bytes();
    return {.kind = Kind::buffer, .borrowed = memory_of(given), .read_only = form != "buffer"};
  }
  if (form == "value") return {Kind::value, {bytes().begin(), bytes().end()}};
  if (head == "image")
    return options::image_from_npy(bytes(), form.substr(std::min(head.size() + 1, form.size())));
  if (head == "buffer") fail_usage("the library reads no files; give the form \"buffer\" and the bytes");
  return options::parse_kernel_argument(form);
}

emulator::Argument read_argument(const lanewise_argument& given) {
  if (given.form == nullptr) fail_usage("its form is NULL");
  std::string_view form = given.form;
  const std::string_view name = options::take_argument_name(form);
  emulator::Argument argument = read_form(form, given);
  argument.name = name;
  return argument;
}

void collect_warnings(lanewise_result& result, CompileOptions& options) {
  options.warn = [&result](std::string_view message) {
    result.parts["warnings"] += one_line(message) + '\n';
  };
}

void compile_into(lanewise_result& result, std::string_view input, std::span<const char* const> words) {
  CompileOptions options = parse_compile_options(words);
  if (!options.print_after.empty())
    options.print = [&log = result.parts["log"]](std::string_view text) { log += text; };
  collect_warnings(result, options);
  CompileResult compiled = compile(std::string(input), options);
  result.parts["output"] = std::move(compiled.output);
  if (options.with_assembly) result.parts["assembly"] = std::move(compiled.assembly);
  result.write_stats = [figures = std::move(compiled)] { return options::stats_json(figures); };
}

void check_into(lanewise_result& result, std::string_view code_object, std::span<const char* const> words) {
  if (!words.empty()) fail_usage("unknown option '{}'; a check takes none", words[0]);
  const std::vector<check::Finding> findings = check::check(object::read_code_object(code_object));
  result.parts["findings"] = options::findings_json(findings);
  std::string& lines = result.parts["output"];
  for (const check::Finding& finding : findings) lines += check::to_string(finding) + '\n';
  if (!findings.empty()) fail("{} finding{}", findings.size(), findings.size() == 1 ? "" : "s");
}

void run_into(lanewise_result& result, std::string_view code_object, emulator::Launch launch,
              std::span<const lanewise_argument> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i)
    naming_errors(format_text("argument {}", i),
                  [&] { launch.arguments.push_back(read_argument(arguments[i])); });
  launch.print = [&output = result.parts["output"], &log = result.parts["log"]](emulator::Stream stream,
                                                                                std::string_view text) {
    (stream == emulator::Stream::error ? log : output) += text;
  };
  const emulator::Statistics counts = emulator::run(code_object, launch);
  result.parts["stats"] =
      format_text(R"({{"waves": {}, "instructions": {}}})", counts.waves, counts.instructions);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const emulator::Argument& argument = launch.arguments[i];
    if (argument.kind == Kind::image)
      std::ranges::copy(argument.bytes, memory_of(arguments[i]).last(argument.bytes.size()).begin());
  }
}

}  // namespace
}  // namespace lanewise::api

using namespace lanewise;
using namespace lanewise::api;

const char* lanewise_version() { return LANEWISE_VERSION; }

lanewise_result* lanewise_compile(const void* input, size_t size, const char* const* options) {
  return respond([&](lanewise_result& result) {
    compile_into(result, bytes_of(input, size, "the input"), words_of(options));
  });
}

lanewise_result* lanewise_check(const void* code_object, size_t size, const char* const* options) {
  return respond([&](lanewise_result& result) {
    check_into(result, bytes_of(code_object, size, "the code object"), words_of(options));
  });
}

lanewise_result* lanewise_explain(const void* input, size_t size, const void* beside, size_t beside_size,
                                  const char* const* options) {
  return respond([&](lanewise_result& result) {
    explain::Options parsed = parse_explain_options(words_of(options));
    collect_warnings(result, parsed.compile);
    const std::string_view other = bytes_of(beside, beside_size, "the other code object");
    if (beside != nullptr) parsed.beside = other;
    const explain::Report report = explain::explain(std::string(bytes_of(input, size, "the input")), parsed);
    result.parts["output"] = explain::to_text(report);
    result.parts["json"] = explain::to_json(report);
    result.parts["html"] = explain::to_html(report);
  });
}

lanewise_result* lanewise_run(const void* code_object, size_t size, const char* kernel,
                              const lanewise_argument* arguments, size_t count, const char* const* options) {
  return respond([&](lanewise_result& result) {
    if (kernel == nullptr) fail_usage("the kernel's name is NULL");
    if (arguments == nullptr && count != 0)
      fail_usage("the arguments are NULL, but their count is {}", count);
    emulator::Launch launch = parse_launch_options(words_of(options));
    launch.kernel = kernel;
    run_into(result, bytes_of(code_object, size, "the code object"), std::move(launch), {arguments, count});
  });
}
