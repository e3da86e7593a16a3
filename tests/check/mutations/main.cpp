// check-mutations: takes single waits and hazard fixes out of code objects, and counts those that are missed.
//
//   check-mutations SEED COUNT FILE.hsaco...
//
// Each of the files' waits and fixes is as likely to be drawn as any other. Routines that have findings to
// begin with are left out, and those findings printed.

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "check/rules.h"
#include "support/error.h"

namespace lanewise::check {
namespace {

struct Candidate {
  std::string_view file;
  Routine* routine;
  size_t index;
};

struct Tally {
  unsigned drawn = 0;
  unsigned caught = 0;
};

bool is_wait_or_fix(const Routine& routine, size_t index) {
  const Step& step = routine.steps[index];
  if (step.is(isa::Op::s_nop))
    return index + 1 < routine.steps.size() && routine.steps[index + 1].frees_vgprs();
  return step.is(isa::Op::v_nop) || isa::info(step.code.inst.op).name.starts_with("s_waitcnt");
}

bool has_findings(Routine& routine) {
  routine.findings.clear();
  check_waits(routine);
  check_hazards(routine);
  return !routine.findings.empty();
}

bool is_caught(const Candidate& candidate, const StepMaker& maker) {
  Routine& routine = *candidate.routine;
  Step& step = routine.steps[candidate.index];
  const Step original = step;
  step = maker.make(step.address, {{{.op = isa::Op::s_delay_alu}}, 1}, routine.target);
  const bool caught = has_findings(routine);
  step = original;
  return caught;
}

void print_miss(const Candidate& candidate) {
  constexpr size_t kShown = 4;
  const Routine& routine = *candidate.routine;
  fmt::print("missed: {} {:#x}", candidate.file, routine.steps[candidate.index].address);
  for (size_t index = candidate.index; index < std::min(candidate.index + kShown, routine.steps.size());
       ++index)
    fmt::print(" | {}", isa::print(routine.steps[index].code, routine.target));
  fmt::print("\n");
}

object::CodeObject load(const char* path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read {}", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return object::read_code_object(bytes.str());
}

void run(unsigned seed, size_t count, std::span<char*> paths) {
  std::deque<object::CodeObject> objects;
  std::deque<Routine> routines;
  std::vector<Candidate> all;
  for (const char* path : paths) {
    const object::CodeObject& object = objects.emplace_back(load(path));
    for (const Finding& finding : check(object)) fmt::print("found: {}: {}\n", path, to_string(finding));
    for (Routine& recovered : recover_routines(object)) {
      if (has_findings(recovered)) continue;
      Routine& routine = routines.emplace_back(std::move(recovered));
      for (size_t index = 0; index < routine.steps.size(); ++index) {
        if (is_wait_or_fix(routine, index)) all.push_back({path, &routine, index});
      }
    }
  }

  std::vector<Candidate> drawn;
  std::sample(all.begin(), all.end(), std::back_inserter(drawn), count, std::mt19937(seed));
  const StepMaker maker;
  std::map<std::string_view, Tally> tallies;
  for (const Candidate& candidate : drawn) {
    const bool caught = is_caught(candidate, maker);
    if (!caught) print_miss(candidate);
    const std::string_view name = isa::info(candidate.routine->steps[candidate.index].code.inst.op).name;
    for (Tally* tally : {&tallies[name], &tallies["all"]}) {
      ++tally->drawn;
      tally->caught += caught;
    }
  }
  fmt::print("{} waits and fixes in {} routines\n", all.size(), routines.size());
  for (const auto& [name, tally] : tallies)
    fmt::print("{}: caught {} of {} ({:.1f}%)\n", name, tally.caught, tally.drawn,
               100.0 * tally.caught / tally.drawn);
}

}  // namespace
}  // namespace lanewise::check

int main(int argc, char** argv) {
  try {
    if (argc < 4) lanewise::fail_usage("usage: check-mutations SEED COUNT FILE.hsaco...");
    lanewise::check::run(std::stoul(argv[1]), std::stoul(argv[2]), std::span(argv, argc).subspan(3));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "check-mutations: error: %s\n", error.what());
    return 1;
  }
}
