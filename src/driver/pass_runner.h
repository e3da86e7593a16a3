#pragma once

#include <optional>

#include "codegen/passes.h"
#include "driver/compile.h"
#include "driver/pipeline.h"
#include "ir/module.h"
#include "mir/function.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise {

/// Times, prints and verifies passes as the options ask. Each thread has its own.
class PassRunner {
 public:
  explicit PassRunner(const CompileOptions& options) : options_(options) {}

  const CompileOptions& options() const { return options_; }

  template <typename Pass>
  void time(std::string_view name, Pass pass) {
    clock_.reset();
    time_next(name, pass);
  }

  /// Prints what the named pass is about to get, if the options ask for that.
  template <typename Unit>
  void before(std::string_view name, const Unit& unit) {
    if (options_.print_before.empty()) return;
    show("before", options_.print_before, name, unit);
    clock_.reset();
  }

  /// `unit` is the module or function that `pass` leaves. It is charged from the end of the pass before.
  template <typename Unit, typename Pass>
  void run(std::string_view name, const Unit& unit, Pass pass) {
    time_next(name, pass);
    if (options_.verify || !options_.print_after.empty()) {
      inspect(name, unit);
      clock_.reset();
    }
  }

  /// Verifying also covers the analyses that the pass claims to preserve, and after `allocate` the
  /// allocation.
  void run(const codegen::Pass& pass, mir::Function& fn, mir::Analyses& analyses);

  /// Under `--verify`, runs a check whose errors say `when` it was made: before or after the named pass.
  template <typename Check>
  void check(std::string_view when, std::string_view name, Check check) {
    if (!options_.verify) return;
    naming_errors(format_text("{} {}", when, name), check);
    clock_.reset();
  }

  void add_time(PassTime time);
  /// One for each name, in the order in which they first ran.
  const std::vector<PassTime>& times() const { return times_; }

 private:
  static double thread_seconds();

  template <typename Pass>
  void time_next(std::string_view name, Pass pass) {
    if (!options_.time_passes) return pass();
    const double start = clock_ ? *clock_ : thread_seconds();
    pass();
    add_time({name, clock_.emplace(thread_seconds()) - start});
  }

  template <typename Unit>
  void show(std::string_view when, const std::vector<std::string>& wanted, std::string_view name,
            const Unit& unit) const;

  template <typename Unit>
  void inspect(std::string_view name, const Unit& unit) const;

  const CompileOptions& options_;
  std::vector<PassTime> times_;
  std::optional<double> clock_;  // At the end of the last pass.
};

}  // namespace lanewise
