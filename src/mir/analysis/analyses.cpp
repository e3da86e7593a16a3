#include "mir/analysis/analyses.h"

#include <algorithm>

#include "support/error.h"

namespace lanewise::mir {
namespace {

bool are_equal(const Demand& left, const Demand& right) {
  const auto same_lists = [](const auto& these, const auto& those) {
    return std::ranges::equal(these, those, std::ranges::equal);
  };
  return left.peaks == right.peaks && same_lists(left.live.in, right.live.in) &&
         same_lists(left.live.out, right.live.out);
}

}  // namespace

void Analyses::keep_only(Preserved preserved) {
  if (!preserved.has(Analysis::dominators)) dominators_.reset();
  if (!preserved.has(Analysis::demand)) demand_.reset();
  if (!preserved.has(Analysis::fixed_registers)) fixed_.reset();
}

void Analyses::verify() const {
  if (dominators_ && *dominators_ != Dominators(fn_)) fail_internal("the cached dominators are stale");
  if (demand_ && !are_equal(*demand_, measure_demand(fn_)))
    fail_internal("the cached liveness or pressure is stale");
  if (fixed_ && *fixed_ != find_fixed_registers(fn_)) fail_internal("the cached fixed registers are stale");
}

}  // namespace lanewise::mir
