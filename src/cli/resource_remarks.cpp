#include "cli/resource_remarks.h"

#include <regex.h>

#include "support/error.h"
#include "support/format.h"
#include "support/one_line.h"

namespace lanewise::cli {
namespace {

constexpr const char* kRemarkName = "kernel-resource-usage";

std::string place_of(const object::Symbol& kernel, const SourceMap& sources) {
  if (!kernel.debug.opening) return "<unknown>:0:0";
  const SourcePlace& place = sources.places[kernel.debug.opening];
  return format_text("{}:{}:{}", one_line(sources.files[place.file].name), place.line, place.column);
}

}  // namespace

bool selects_resource_remarks(const std::string& pattern) {
  regex_t expression;
  if (regcomp(&expression, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    fail_usage("-pass-remarks-analysis: '{}' is not a regular expression", pattern);
  const bool matches = regexec(&expression, kRemarkName, 0, nullptr, 0) == 0;
  regfree(&expression);
  return matches;
}

void ResourceRemarks::finish(const object::Image& image) {
  for (const object::Symbol& symbol : image.symbols) {
    if (!symbol.kernel) continue;
    const std::string place = place_of(symbol, image.sources);
    const auto remark = [&](std::string_view label, const auto& value) {
      text_ += format_text("{}: remark: {}: {} [-Rpass-analysis={}]\n", place, label, value, kRemarkName);
    };
    const object::Kernel& kernel = *symbol.kernel;
    const object::Resources& used = kernel.resources;
    remark("Function Name", one_line(symbol.name));
    remark("    TotalSGPRs", object::total_sgprs(kernel, image.target));
    remark("    VGPRs", used.vgprs);
    if (image.target.has(Feature::accumulator_registers)) remark("    AGPRs", used.agprs);
    remark("    ScratchSize [bytes/lane]", used.scratch_bytes);
    remark("    Dynamic Stack", used.uses_dynamic_stack ? "True" : "False");
    remark("    Occupancy [waves/SIMD]", object::occupancy(kernel, image.target, dynamic_lds_bytes_));
    remark("    SGPRs Spill", used.sgpr_spills);
    remark("    VGPRs Spill", used.vgpr_spills);
    remark("    LDS Size [bytes/block]", used.lds_bytes);
  }
}

}  // namespace lanewise::cli
