#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "campaign.h"

int main(int argc, char** argv) try {
  lanewise::random::Campaign campaign;
  CLI::App app("Compares lanewise's code for random programs, on the emulator, with their x86 build.");
  app.add_option("--seed", campaign.first_seed, "The first program's seed");
  app.add_option("--count", campaign.count, "How many programs, with consecutive seeds");
  app.add_option("--mcpu", campaign.processors, "The processors that take turns; by default, all")
      ->delimiter(',');
  app.add_flag("--caps,!--no-caps", campaign.caps, "Cap the registers of most programs");
  app.add_flag("--stack,!--no-stack", campaign.stack, "Use indirect and recursive calls, and dynamic alloca");
  app.add_option("--narrow", campaign.narrow_percent,
                 "The percentage of programs that hold many bytes and halves under a tight cap");
  app.add_option("--calls", campaign.calls_percent,
                 "The percentage of programs with many calls that are not inlined");
  app.add_option("--reassemble", campaign.reassemble_percent,
                 "The percentage of programs whose text llvm-mc must assemble to the same code");
  CLI::Option* out = app.add_option("--out-dir", campaign.directory, "Save each failure here, as SEED.ll");
  app.add_flag("--shrink", campaign.shrink, "Cut each failure down first")->needs(out);
  app.add_flag("--save-all", campaign.save_all, "Save the programs that agree too")->needs(out);
  CLI11_PARSE(app, argc, argv);
  return lanewise::random::run(campaign) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lanewise-random: %s\n", error.what());
  return 1;
}
