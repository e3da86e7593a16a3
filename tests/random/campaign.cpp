#include "campaign.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "generate.h"
#include "shrink.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::random {
namespace {

/// Enough to hide the start-up of llc and the linker.
constexpr uint64_t kBatch = 100;

std::string flags_of(const CompileOptions& options) {
  std::string flags = format_text("-mcpu={} -O{} --verify", options.processor, options.optimization_level);
  if (options.wave_size == 64) flags += " -mattr=+wavefrontsize64";
  for (const std::string& feature : options.features) flags += " -mattr=" + feature;
  if (options.max_sgprs) flags += format_text(" --max-sgprs {}", *options.max_sgprs);
  if (options.max_vgprs) flags += format_text(" --max-vgprs {}", *options.max_vgprs);
  return flags + (options.spill_to_lds ? " --spill-to-lds" : "");
}

void write_file(const std::string& path, const std::string& bytes) {
  if (!(std::ofstream(path) << bytes << std::flush)) fail("cannot write {}", path);
}

/// The program, its x86 form and its buffers, with the commands that repeat the run.
void save(const std::filesystem::path& directory, const Program& program, const Verdict& verdict) {
  std::filesystem::create_directories(directory);
  const std::string stem = (directory / std::to_string(program.seed)).string();
  std::string arguments;
  unsigned index = 0;
  for (const emulator::Argument& argument : launch_for(program).arguments) {
    if (argument.kind == emulator::Argument::Kind::buffer) {
      const std::string path = format_text("{}.arg{}", stem, index++);
      write_file(path, std::string(argument.bytes.begin(), argument.bytes.end()));
      arguments += " buffer:" + path;
    } else {
      arguments += " hex:";
      for (const uint8_t byte : argument.bytes) arguments += format_text("{:02x}", byte);
    }
  }
  std::string message = verdict.message.data();
  std::ranges::replace(message, '\n', ' ');
  write_file(stem + ".ll",
             format_text("; {0}\n; lanewise {1}.ll {2} -o {1}.hsaco\n"
                         "; lanewise run {1}.hsaco k --global {3} --local {4} --out-dir {1}.out{5}\n{6}",
                         message, stem, flags_of(program.options), program.work_items, program.group_size,
                         arguments, device_text(program)));
  write_file(stem + ".x86.ll", host_text(program, 0));
}

Program generate_for(const Campaign& campaign, uint64_t seed) {
  const std::vector<std::string>& names = campaign.processors;
  const Processor& processor =
      names.empty() ? processors()[seed % processors().size()] : processor_named(names[seed % names.size()]);
  const bool narrow = Dice(seed << 32).percent(campaign.narrow_percent);
  const bool calls = Dice((seed << 32) + 1).percent(campaign.calls_percent);
  Program program = generate(seed, {&processor, campaign.caps, campaign.stack, narrow, calls});
  program.reassembles = Dice(-seed).percent(campaign.reassemble_percent);
  return program;
}

class Totals {
 public:
  void add(const Program& program, const Verdict& verdict) {
    ++verdicts_[static_cast<size_t>(verdict.kind)];
    if (verdict.kind != Verdict::Kind::agrees) return;
    wave64_ += program.options.wave_size == 64 ? 1 : 0;
    capped_ += program.options.max_sgprs || program.options.max_vgprs ? 1 : 0;
    for (size_t i = 0; i < events_.size(); ++i) events_[i] += verdict.events.counts[i] != 0 ? 1 : 0;
  }

  uint64_t agreed() const { return verdicts_[0]; }

  void print() const {
    for (size_t i = 0; i < verdicts_.size(); ++i) fmt::print("{:>8} {}\n", verdicts_[i], kVerdictNames[i]);
    fmt::print("Of those that agree:\n{:>8} wave64\n{:>8} register caps\n", wave64_, capped_);
    for (size_t i = 0; i < events_.size(); ++i) fmt::print("{:>8} {}\n", events_[i], kEventNames[i]);
  }

 private:
  std::array<uint64_t, kVerdictNames.size()> verdicts_{};
  std::array<uint64_t, kEventNames.size()> events_{};
  uint64_t wave64_ = 0;
  uint64_t capped_ = 0;
};

}  // namespace

bool run(const Campaign& campaign) {
  Totals totals;
  for (uint64_t done = 0; done < campaign.count; done += kBatch) {
    std::vector<Program> programs;
    for (uint64_t i = done; i < std::min(done + kBatch, campaign.count); ++i)
      programs.push_back(generate_for(campaign, campaign.first_seed + i));
    std::vector<Verdict> verdicts = judge(programs);
    for (size_t i = 0; i < programs.size(); ++i) {
      totals.add(programs[i], verdicts[i]);
      const bool failed = verdicts[i].kind != Verdict::Kind::agrees;
      if (failed) {
        if (campaign.shrink) shrink(programs[i], verdicts[i]);
        fmt::print("seed {} on {}: {}: {}\n", programs[i].seed, programs[i].options.processor,
                   kVerdictNames[static_cast<size_t>(verdicts[i].kind)], verdicts[i].message.data());
        std::fflush(stdout);
      }
      if ((failed || campaign.save_all) && !campaign.directory.empty())
        save(campaign.directory, programs[i], verdicts[i]);
    }
  }
  totals.print();
  return totals.agreed() == campaign.count;
}

}  // namespace lanewise::random
