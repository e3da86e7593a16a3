#include "cli/text_reports.h"

#include "options/figures.h"
#include "support/format.h"

namespace lanewise::cli {
namespace {

using options::Figure;
using options::figures_of;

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

}  // namespace lanewise::cli
