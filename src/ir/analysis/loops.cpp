#include "ir/analysis/loops.h"

#include <algorithm>
#include <ranges>

namespace lanewise::ir {
namespace {

void number_nesting(LoopForest& forest) {
  for (const Loop& loop : std::views::reverse(forest.loops)) {
    if (loop.parent) forest.loops[loop.parent].size += loop.size;
  }
  IdVector<LoopId, uint32_t> next_free(forest.loops.size());
  uint32_t next_root = 0;
  for (const LoopId id : forest.loops.ids()) {
    Loop& loop = forest.loops[id];
    if (loop.parent) loop.depth = forest.loops[loop.parent].depth + 1;
    uint32_t& next = loop.parent ? next_free[loop.parent] : next_root;
    loop.first = next;
    next += loop.size;
    next_free[id] = loop.first + 1;
  }
}

}  // namespace

// Tarjan's method: inner loops first, each collapsed into its header once it is found.
LoopForest find_loops(const Function& fn) {
  LoopForest forest;
  forest.innermost.resize(fn.blocks.size());
  for (const BlockId block : fn.blocks.ids()) {
    if (std::ranges::any_of(fn[block].predecessors, [&](BlockId from) { return from >= block; }))
      forest.innermost[block] = forest.loops.add({.header = block});
  }

  if (forest.loops.empty()) return forest;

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
      if (block <= header) continue;
      collapsed_into[block] = header;
      LoopId& inner = forest.innermost[block];
      (inner ? forest.loops[inner].parent : inner) = id;
      work.insert(work.end(), fn[block].predecessors.begin(), fn[block].predecessors.end());
    }
  }
  number_nesting(forest);
  return forest;
}

}  // namespace lanewise::ir
