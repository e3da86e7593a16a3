#pragma once

#include "mir/analysis/liveness.h"
#include "mir/analysis/timeline.h"

namespace lanewise::codegen {

/// Next-use distances: estimates when each value of one bank is next read, going round the current loop
/// before leaving it.
class NextUse {
 public:
  /// Added to the time of a use outside the current loop.
  static constexpr uint32_t kAfterLoop = 1U << 29;

  NextUse(const mir::Function& fn, mir::Bank bank, const mir::Timeline& timeline, const mir::Links& links);

  /// Costs: logarithmic in the value's uses.
  uint32_t after(mir::Value value, uint32_t now, mir::BlockId block) const;

 private:
  const mir::Timeline& timeline_;
  std::vector<uint32_t> first_;  // By value, into `times_`.
  std::vector<uint32_t> times_;
};

}  // namespace lanewise::codegen
