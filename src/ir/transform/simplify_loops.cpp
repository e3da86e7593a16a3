#include "ir/transform/simplify_loops.h"

#include <algorithm>

#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::ir {
namespace {

/// In LCSSA form a value may need a phi for each loop that it leaves, so the cost grows with the square of
/// the depth. The bound is arbitrary.
constexpr uint32_t kMaxLoopDepth = 2048;

}  // namespace

Preserved simplify_loops(const Module& /*module*/, Function& fn, Analyses& analyses) {
  const LoopForest& forest = analyses.loops();
  if (forest.loops.empty()) return Preserved::all;
  if (const uint32_t depth = std::ranges::max(forest.loops, {}, &Loop::depth).depth; depth > kMaxLoopDepth)
    fail("its loops are nested {} deep, but the limit is {}", depth, kMaxLoopDepth);
  const size_t block_count = fn.blocks.size();
  std::vector<uint8_t> chosen;
  for (const Loop& loop : forest.loops) {
    const BlockId header = loop.header;
    const auto is_back_edge = [&](BlockId from) { return from >= header; };
    const auto split = [&](bool back_edges) {
      chosen.clear();
      for (const BlockId from : fn[header].predecessors) chosen.push_back(is_back_edge(from) == back_edges);
      split_predecessors(fn, header, chosen);
    };
    if (std::ranges::count_if(fn[header].predecessors, is_back_edge) > 1 ||
        forest.innermost[std::ranges::max(fn[header].predecessors)] != forest.innermost[header])
      split(true);
    const std::vector<BlockId>& predecessors = fn[header].predecessors;
    if (predecessors.size() > 2 || fn[std::ranges::min(predecessors)].successors.size() > 1) split(false);
  }
  if (fn.blocks.size() == block_count) return Preserved::all;
  sort_blocks(fn);
  return Preserved::nothing;
}

}  // namespace lanewise::ir
