#include "check/check.h"

#include <algorithm>

#include "check/rules.h"
#include "support/error.h"

namespace lanewise::check {

std::vector<Finding> check(const object::CodeObject& object) {
  if (object.processor->generation != Generation::gfx11)
    fail("there are no rules to check {} code by", object.processor->name);
  std::vector<Routine> routines = recover_routines(object);
  std::vector<Finding> findings;
  for (Routine& routine : routines) {
    check_waits(routine);
    check_hazards(routine);
    check_operands(routine);
    if (routine.kernel != nullptr) check_descriptor(routine, routines);
    std::ranges::stable_sort(routine.findings, {}, &Finding::address);
    std::ranges::move(routine.findings, std::back_inserter(findings));
  }
  return findings;
}

std::string to_string(const Finding& finding) {
  std::string name = finding.routine;
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '?');
  return fmt::format("{}: {:#x}: {}: {}", name, finding.address, finding.instruction, finding.cause);
}

}  // namespace lanewise::check
