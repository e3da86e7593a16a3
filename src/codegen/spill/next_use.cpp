#include "codegen/spill/next_use.h"

#include <algorithm>
#include <numeric>

#include "mir/walk.h"

namespace lanewise::codegen {

NextUse::NextUse(const mir::Function& fn, mir::Bank bank, const mir::Timeline& timeline,
                 const mir::Links& links)
    : timeline_(timeline), first_(fn.values.size() + 2) {
  const auto for_each_use = [&](auto visit) {
    const auto visit_operand = [&](const mir::Operand& use, uint32_t time) {
      for (const mir::Value value : use.values()) {
        if (fn.bank(value) == bank) visit(value, time);
      }
    };
    for (const mir::BlockId block : fn.blocks.ids()) {
      uint32_t time = timeline.start(block);
      for (const mir::Inst* inst : mir::walk(fn, fn[block])) {
        ++time;
        for (const mir::Operand& use : inst->uses()) visit_operand(use, time);
      }
      for (const mir::Link& link : links[block]) {
        for (const mir::Inst* phi : fn[link.target].phis) {
          if (fn.bank(phi->def().value()) == bank) visit_operand(phi->use(link.index), timeline.end(block));
        }
      }
    }
  };
  for_each_use([&](mir::Value value, uint32_t /*time*/) { ++first_[value.index + 2]; });
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  times_.resize(first_.back());
  for_each_use([&](mir::Value value, uint32_t time) { times_[first_[value.index + 1]++] = time; });
}

uint32_t NextUse::after(mir::Value value, uint32_t now, mir::BlockId block) const {
  const auto times =
      std::span(times_).subspan(first_[value.index], first_[value.index + 1] - first_[value.index]);
  const auto next = std::ranges::upper_bound(times, now);
  const uint32_t later = next != times.end() ? *next : kAfterLoop;
  const mir::BlockId loop = timeline_.loop_of(block);
  if (!loop) return later;
  const uint32_t start = timeline_.start(loop);
  const uint32_t end = timeline_.end(timeline_.latch_of(loop));
  if (later <= end) return later;
  const auto again = std::ranges::lower_bound(times, start);
  return again != next ? end + (*again - start) : kAfterLoop + later;
}

}  // namespace lanewise::codegen
