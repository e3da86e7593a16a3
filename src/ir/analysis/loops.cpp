#include "ir/analysis/loops.h"

#include <algorithm>
#include <ranges>

#include "ir/cfg.h"

namespace lanewise::ir {

// Tarjan's method: inner loops first, each collapsed into its header once it is found.
LoopForest find_loops(const Function& fn) {
  const std::vector<BlockId> order = reverse_post_order(fn);
  IdVector<BlockId, uint32_t> position(fn.blocks.size());
  for (size_t i = 0; i < order.size(); ++i) position[order[i]] = i;

  LoopForest forest;
  forest.innermost.resize(fn.blocks.size());
  for (const BlockId block : order) {
    if (std::ranges::any_of(fn[block].predecessors,
                            [&](BlockId from) { return position[from] >= position[block]; }))
      forest.innermost[block] = forest.loops.add({.header = block});
  }

  IdVector<BlockId, BlockId> collapsed_into(fn.blocks.size());
  const auto outermost = [&](BlockId block) {
    for (; collapsed_into[block]; block = collapsed_into[block]) {
      if (const BlockId above = collapsed_into[collapsed_into[block]]) collapsed_into[block] = above;
    }
    return block;
  };
  std::vector<BlockId> work;
  for (const Loop& loop : std::views::reverse(forest.loops)) {
    const BlockId header = loop.header;
    const LoopId id = forest.innermost[header];
    work = fn[header].predecessors;
    while (!work.empty()) {
      const BlockId block = outermost(work.back());
      work.pop_back();
      if (position[block] <= position[header]) continue;
      collapsed_into[block] = header;
      LoopId& inner = forest.innermost[block];
      (inner ? forest.loops[inner].parent : inner) = id;
      work.insert(work.end(), fn[block].predecessors.begin(), fn[block].predecessors.end());
    }
  }
  for (Loop& loop : forest.loops) {
    if (loop.parent) loop.depth = forest.loops[loop.parent].depth + 1;
  }
  return forest;
}

}  // namespace lanewise::ir
