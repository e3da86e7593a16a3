#include "driver/pass_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "ir/text.h"
#include "ir/verify.h"
#include "mir/check_allocation.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise {

double PassRunner::thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void PassRunner::add_time(PassTime time) {
  const auto known = std::ranges::find(times_, time.name, &PassTime::name);
  if (known == times_.end()) {
    times_.push_back(time);
  } else {
    known->seconds += time.seconds;
  }
}

template <typename Unit>
void PassRunner::show(std::string_view when, const std::vector<std::string>& wanted, std::string_view name,
                      const Unit& unit) const {
  const auto names_this = [&](std::string_view each) { return each == name || each == "all"; };
  if (options_.print && std::ranges::any_of(wanted, names_this))
    options_.print(format_text("; {} {}\n{}\n", when, name, print(unit)));
}

template <typename Unit>
void PassRunner::inspect(std::string_view name, const Unit& unit) const {
  show("after", options_.print_after, name, unit);
  if (!options_.verify) return;
  naming_errors(format_text("after {}", name), [&] { verify(unit); });
}

void PassRunner::run(const codegen::Pass& pass, mir::Function& fn, mir::Analyses& analyses) {
  before(pass.name, fn);
  run(pass.name, fn, [&] { pass.run(fn, analyses); });
  check("after", pass.name, [&] { analyses.verify(); });
  if (pass.name == kAllocatePass && (options_.verify || options_.check_allocation))
    naming_errors("after allocate",
                  [&] { time_next(kCheckAllocationPass, [&] { mir::check_allocation(fn); }); });
}

template void PassRunner::show(std::string_view, const std::vector<std::string>&, std::string_view,
                               const ir::Module&) const;
template void PassRunner::show(std::string_view, const std::vector<std::string>&, std::string_view,
                               const ir::Function&) const;
template void PassRunner::inspect(std::string_view, const ir::Module&) const;
template void PassRunner::inspect(std::string_view, const ir::Function&) const;
template void PassRunner::inspect(std::string_view, const mir::Function&) const;

}  // namespace lanewise
