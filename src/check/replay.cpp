// After a page fault, a run of scalar or of vector memory instructions is issued again from its start.

#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

struct Run {
  Facts kind;
  uint64_t start = 0;
  uint64_t end = 0;
  RegisterSet reads, writes;

  /// Why the run cannot be replayed with the step at its end; empty if it can.
  std::string_view extend(const Step& step) {
    const bool has_loaded = writes.any();
    for (const Registers read : step.reads) insert(reads, read);
    for (const Registers written : step.writes) insert(writes, written);
    end = step.next_address();
    if (!has_loaded) return "";
    if (step.has(Fact::atomic) ||
        (step.writes.empty() && !step.facts.has_any({Fact::no_access, Fact::fills_lds})))
      return "has a store after a load";
    return (reads & writes).any() ? "overwrites its own source" : "";
  }
};

}  // namespace

void check_replay(Routine& routine) {
  if (!routine.target.may_replay()) return;
  Run run;
  for (const Step& step : routine.steps) {
    const Facts kind = step.facts & Facts{Fact::scalar_memory, Fact::vector_memory};
    if (kind.empty()) continue;
    if (kind != run.kind || step.address != run.end) run = {kind, step.address};
    const std::string_view fault = run.extend(step);
    if (fault.empty()) continue;
    routine.report(step,
                   format_text("replay hazard: the clause from {:#x} {}; needs another instruction before it",
                               run.start, fault));
    run = {kind, step.address};
    run.extend(step);
  }
}

}  // namespace lanewise::check
