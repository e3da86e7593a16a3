#include "cli/stats.h"

#include <nlohmann/json.hpp>

#include "support/format.h"

namespace lanewise::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A kernel's name need not be UTF-8.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

struct Figure {
  std::string_view name;
  uint64_t value;
};

auto figures_of(const KernelStats& kernel) {
  const object::Resources& used = kernel.resources;
  return std::to_array<Figure>({
      {"instructions", kernel.instructions},
      {"code_bytes", kernel.code_bytes},
      {"sgprs", used.sgprs},
      {"vgprs", used.vgprs},
      {"agprs", used.agprs},
      {"lds_bytes", used.lds_bytes},
      {"scratch_bytes", used.scratch_bytes},
      {"sgpr_spills", used.sgpr_spills},
      {"vgpr_spills", used.vgpr_spills},
      {"waves_per_simd", kernel.waves_per_simd},
  });
}

auto figures_of(const emulator::Profile& profile, uint64_t waves) {
  const emulator::Counts& counts = profile.counts;
  return std::to_array<Figure>({
      {"waves", waves},
      {"resident_waves", profile.resident_waves},
      {"lds_extent", profile.lds_extent},
      {"vector_alu", counts.vector_alu},
      {"transcendental", counts.transcendental},
      {"matrix", counts.matrix},
      {"scalar_alu", counts.scalar_alu},
      {"branch", counts.branch},
      {"scalar_memory", counts.scalar_memory},
      {"vector_memory", counts.vector_memory},
      {"lds", counts.lds},
      {"control", counts.control},
      {"hints", counts.hints},
      {"dual_issues", counts.dual_issues},
      {"taken_branches", counts.taken_branches},
      {"scalar_bytes", counts.scalar_bytes},
      {"global_bytes", counts.global_bytes},
      {"global_transactions", counts.global_transactions},
      {"scratch_bytes", counts.scratch_bytes},
      {"scratch_transactions", counts.scratch_transactions},
      {"lds_bytes", counts.lds_bytes},
      {"lds_bank_conflicts", counts.lds_bank_conflicts},
      {"vector_round_trips", counts.vector_round_trips},
      {"scalar_round_trips", counts.scalar_round_trips},
      {"lds_round_trips", counts.lds_round_trips},
  });
}

std::string kernel_table(const std::vector<KernelStats>& kernels) {
  std::string text;
  for (const Figure& figure : figures_of({})) text.append(figure.name) += "  ";
  text += "kernel\n";
  for (const KernelStats& kernel : kernels) {
    for (const Figure& figure : figures_of(kernel)) {
      text += format_text("{:>{}}  ", figure.value, figure.name.size());
    }
    text += kernel.name + '\n';
  }
  return text;
}

std::string pass_table(const std::vector<PassTime>& passes) {
  double total = 0;
  for (const PassTime& pass : passes) total += pass.seconds;
  const auto row = [total](const PassTime& pass) {
    const double share = total > 0 ? pass.seconds / total : 0;
    return format_text("{:>12.3f}  {:>5.1f}%  {}\n", 1e3 * pass.seconds, 100 * share, pass.name);
  };
  std::string text = "milliseconds   share  pass\n";
  for (const PassTime& pass : passes) text += row(pass);
  return text + row({"total", total});
}

}  // namespace

std::string stats_text(const CompileResult& result) {
  return kernel_table(result.kernels) + '\n' + pass_table(result.passes);
}

std::string stats_json(const CompileResult& result) {
  Json json{{"kernels", Json::array()}, {"passes", Json::array()}};
  for (const KernelStats& kernel : result.kernels) {
    Json& entry = json["kernels"].emplace_back();
    entry["name"] = kernel.name;
    for (const Figure& figure : figures_of(kernel)) entry[std::string(figure.name)] = figure.value;
    Json& events = entry["allocation"];
    for (size_t i = 0; i < kEventNames.size(); ++i)
      events[std::string(kEventNames[i])] = kernel.events.counts[i];
  }
  for (const PassTime& pass : result.passes) {
    Json& entry = json["passes"].emplace_back();
    entry["name"] = pass.name;
    entry["seconds"] = pass.seconds;
  }
  return text_of(json);
}

std::string profile_text(const emulator::Profile& profile, uint64_t waves) {
  std::string text;
  for (const Figure& figure : figures_of(profile, waves))
    text += format_text("{:>12}  {}\n", figure.value, figure.name);
  for (size_t i = 0; i < profile.cycles.size(); ++i) {
    text += format_text("{:>12}  estimated cycles at a memory latency of {}\n", profile.cycles[i],
                        emulator::kMemoryLatencies[i]);
  }
  return text;
}

std::string profile_json(const emulator::Profile& profile, uint64_t waves) {
  Json json;
  for (const Figure& figure : figures_of(profile, waves)) json[std::string(figure.name)] = figure.value;
  for (size_t i = 0; i < profile.cycles.size(); ++i)
    json["estimated_cycles"][std::to_string(emulator::kMemoryLatencies[i])] = profile.cycles[i];
  return text_of(json);
}

std::string findings_json(std::span<const check::Finding> findings) {
  Json list = Json::array();
  for (const check::Finding& finding : findings) {
    list.push_back({{"routine", finding.routine},
                    {"address", finding.address},
                    {"instruction", finding.instruction},
                    {"cause", finding.cause}});
  }
  return text_of(list);
}

}  // namespace lanewise::cli
