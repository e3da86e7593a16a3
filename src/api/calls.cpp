// The C functions that compile, check and explain, from memory to memory.

#include <lanewise.h>

#include <span>
#include <string_view>

#include "check/check.h"
#include "inputs.h"
#include "options/json_reports.h"
#include "parse_options.h"
#include "result.h"
#include "support/error.h"
#include "support/one_line.h"
#include "support/version.h"

namespace lanewise::api {
namespace {

void collect_warnings(lanewise_result& result, CompileOptions& options) {
  options.warn = [&result](std::string_view message) {
    result.parts["warnings"] += one_line(message) + '\n';
  };
}

void compile_into(lanewise_result& result, std::string_view input, std::span<const char* const> words) {
  CompileOptions options = parse_compile_options(words);
  if (!options.print_after.empty() || !options.print_before.empty())
    options.print = [&log = result.parts["log"]](std::string_view text) { log += text; };
  collect_warnings(result, options);
  CompileResult compiled = compile(std::string(input), options);
  result.parts["output"] = std::move(compiled.output);
  if (options.with_assembly) result.parts["assembly"] = std::move(compiled.assembly);
  result.write_stats = [figures = std::move(compiled)] { return options::stats_json(figures); };
}

void check_into(lanewise_result& result, std::string_view code_object, std::span<const char* const> words) {
  const check::Policy policy = parse_check_options(words);
  const std::vector<check::Finding> findings = check::check(object::read_code_object(code_object), policy);
  result.parts["findings"] = options::findings_json(findings);
  result.parts["output"] = check::to_string(findings);
  check::require_no_errors(findings);
}

}  // namespace
}  // namespace lanewise::api

using namespace lanewise;
using namespace lanewise::api;

const char* lanewise_version() { return lanewise::version(); }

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
