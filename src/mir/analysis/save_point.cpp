#include "mir/analysis/save_point.h"

#include <algorithm>

namespace lanewise::mir {

BlockId find_save_point(const Function& fn, const Dominators& dominators,
                        const std::function<bool(const Inst&)>& needs) {
  constexpr BlockId kEntry{0};
  BlockId point;
  for (const BlockId block : fn.blocks.ids()) {
    if (std::ranges::any_of(fn[block].insts, [&](const Inst* inst) { return needs(*inst); }))
      point = dominators.common_dominator(point, block);
  }
  if (!point) return kEntry;
  while (point != kEntry && dominators.loop_of(point))
    point = dominators.dominator(dominators.loop_of(point));
  bool is_bypassed = false;
  for (const BlockId block : fn.blocks.ids()) {
    if (dominators.dominates(point, block)) continue;
    is_bypassed |= fn[block].insts.back()->is(isa::Op::s_setpc_b64);
    // Where the search for dominators gave up, a loop may seem to leave the region and come back.
    for (const BlockId next : fn[block].wave_successors) {
      if (next != point && dominators.dominates(point, next)) return kEntry;
    }
  }
  return is_bypassed ? point : kEntry;
}

}  // namespace lanewise::mir
