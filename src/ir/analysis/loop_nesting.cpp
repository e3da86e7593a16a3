#include "ir/analysis/loop_nesting.h"

namespace lanewise::ir {

LoopNesting::LoopNesting(const Function& fn)
    : forest_(find_loops(fn)), first_(forest_.loops.size()), size_(forest_.loops.size(), 1) {
  for (size_t i = forest_.loops.size(); i-- > 0;) {
    if (const LoopId parent = forest_.loops[LoopId(i)].parent) size_[parent] += size_[LoopId(i)];
  }
  IdVector<LoopId, uint32_t> next_free(forest_.loops.size());
  uint32_t next_root = 0;
  for (const LoopId loop : forest_.loops.ids()) {
    const LoopId parent = forest_.loops[loop].parent;
    uint32_t& next = parent ? next_free[parent] : next_root;
    first_[loop] = next;
    next += size_[loop];
    next_free[loop] = first_[loop] + 1;
  }
}

}  // namespace lanewise::ir
