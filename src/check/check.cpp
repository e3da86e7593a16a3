#include "check/check.h"

#include <algorithm>

#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {

void check_timing(Routine& routine) {
  check_waits(routine);
  check_hazards(routine);
  check_wait_states(routine);
  check_replay(routine);
  check_vccz(routine);
  check_sgpr_reads(routine);
}

std::vector<Finding> check(const object::CodeObject& object) {
  std::vector<Routine> routines = recover_routines(object);
  std::vector<Finding> findings;
  for (Routine& routine : routines) {
    check_timing(routine);
    check_operands(routine);
    check_errata(routine);
    check_lds_base(routine);
    if (routine.kernel != nullptr) check_descriptor(routine, routines);
    std::ranges::stable_sort(routine.findings, {}, &Finding::address);
    std::ranges::move(routine.findings, std::back_inserter(findings));
  }
  return findings;
}

std::string to_string(const Finding& finding) {
  std::string name = finding.routine;
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '?');
  return format_text("{}: {:#x}: {}: {}", name, finding.address, finding.instruction, finding.cause);
}

}  // namespace lanewise::check
