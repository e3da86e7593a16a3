// check-mutations: takes single waits and hazard fixes out of code objects, and counts those that are missed.
//
//   check-mutations SEED COUNT FILE.hsaco...
//
// Each of the files' waits and fixes is as likely to be drawn as any other. Routines that have findings to
// begin with are left out, and those findings printed. Errata, which llc 22 does not know, are let stand.

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <functional>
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

/// From gfx10 on, s_nop aligns loops, and is a fix only before two instructions. Nothing that
/// decodes counts on expcnt or bvhcnt.
bool is_wait_or_fix(const Routine& routine, size_t index) {
  const Instruction& instruction = routine.instructions[index];
  if (instruction.is(isa::Op::s_nop) && !routine.target.has(Feature::wait_state_hazards)) {
    const Instruction& next = routine.instructions[std::min(index + 1, routine.instructions.size() - 1)];
    return next.frees_vgprs(routine.target) || next.is(isa::Op::s_denorm_mode);
  }
  if (instruction.is(isa::Op::s_wait_expcnt) || instruction.is(isa::Op::s_wait_bvhcnt)) return false;
  return instruction.is(isa::Op::s_nop) || instruction.is(isa::Op::v_nop) || instruction.has(Property::waits);
}

bool is_erratum(const Finding& finding) { return finding.cause.find("erratum") != std::string::npos; }

/// The first finding on timing that `known` lacks; empty if there is none.
std::string new_finding(Routine& routine, const std::function<bool(const Finding&)>& known) {
  routine.findings.clear();
  check_timing(routine);
  const auto found = std::ranges::find_if_not(routine.findings, known);
  return found == routine.findings.end() ? "" : found->cause;
}

/// The instruction before takes over the address, so that the two neighbours meet.
void remove_instruction(Routine& routine, size_t index) {
  if (index != 0) routine.instructions[index - 1].code.dwords += routine.instructions[index].code.dwords;
  routine.instructions.erase(routine.instructions.begin() + index);
  for (Block& block : routine.blocks) {
    block.first -= block.first > index;
    block.end -= block.end > index;
  }
}

/// An s_nop loses one wait state, and anything else goes altogether.
/// Returns the rule that speaks, or nothing.
std::string catching_rule(const Candidate& candidate) {
  Routine routine = *candidate.routine;
  isa::Inst& inst = routine.instructions[candidate.index].code.inst;
  if (inst.op == isa::Op::s_nop && inst.modifiers.offset != 0) {
    --inst.modifiers.offset;
  } else {
    remove_instruction(routine, candidate.index);
  }
  const std::string cause = new_finding(routine, [&](const Finding& finding) {
    return std::ranges::any_of(candidate.routine->findings, [&](const Finding& before) {
      return before.address == finding.address && before.cause == finding.cause;
    });
  });
  return cause.substr(0, cause.find_first_of(":("));
}

void print_miss(const Candidate& candidate) {
  constexpr size_t kShown = 3;
  const Routine& routine = *candidate.routine;
  fmt::print("missed: {} {:#x}", candidate.file, routine.instructions[candidate.index].address);
  for (size_t index = std::max(candidate.index, kShown) - kShown;
       index < std::min(candidate.index + kShown, routine.instructions.size()); ++index)
    fmt::print(" | {}", isa::print(routine.instructions[index].code, routine.target));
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
    for (const Finding& finding : check(object))
      fmt::print("{}: {}: {}\n", is_erratum(finding) ? "known" : "found", path, to_string(finding));
    for (Routine& recovered : recover_routines(object)) {
      if (!new_finding(recovered, is_erratum).empty()) continue;
      Routine& routine = routines.emplace_back(std::move(recovered));
      for (size_t index = 0; index < routine.instructions.size(); ++index) {
        if (is_wait_or_fix(routine, index)) all.push_back({path, &routine, index});
      }
    }
  }

  std::vector<Candidate> drawn;
  std::sample(all.begin(), all.end(), std::back_inserter(drawn), count, std::mt19937(seed));
  std::map<std::string_view, Tally> tallies;
  std::map<std::string, unsigned> by_rule;
  for (const Candidate& candidate : drawn) {
    const std::string rule = catching_rule(candidate);
    const bool caught = !rule.empty();
    if (caught) ++by_rule[rule];
    if (!caught) print_miss(candidate);
    const std::string_view name =
        isa::info(candidate.routine->instructions[candidate.index].code.inst.op).name;
    for (Tally* tally : {&tallies[name], &tallies["all"]}) {
      ++tally->drawn;
      tally->caught += caught;
    }
  }
  fmt::print("{} waits and fixes in {} routines\n", all.size(), routines.size());
  for (const auto& [rule, count] : by_rule) fmt::print("by {}: {}\n", rule, count);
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
