// Dominators and loops of random graphs, against their definitions.

#include <gtest/gtest.h>

#include <random>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/cfg.h"

namespace lanewise::ir {
namespace {

using BlockSet = IdVector<BlockId, uint8_t>;

Function random_graph(uint32_t seed) {
  std::mt19937 random(seed);
  Function fn;
  const size_t count = 2 + random() % 12;
  fn.blocks.resize(count);
  for (const BlockId block : fn.blocks.ids()) {
    if (block.index + 1 < count && random() % 5 != 0) fn.add_edge(block, BlockId(block.index + 1));
    if (random() % 3 != 0) fn.add_edge(block, BlockId(1 + random() % (count - 1)));
  }
  return fn;
}

BlockSet reached(const Function& fn, std::vector<BlockId> work, BlockId avoided,
                 std::vector<BlockId> Block::* next) {
  BlockSet seen(fn.blocks.size());
  while (!work.empty()) {
    const BlockId block = work.back();
    work.pop_back();
    if (block == avoided || seen[block]) continue;
    seen[block] = true;
    work.insert(work.end(), (fn[block].*next).begin(), (fn[block].*next).end());
  }
  return seen;
}

TEST(Dominators, AreTheBlocksThatCannotBeAvoided) {
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    const Function fn = random_graph(seed);
    const Dominators dominators(fn);
    const std::vector<BlockId> reachable = reverse_post_order(fn);
    ASSERT_EQ(dominators.pre_order().size(), reachable.size());
    for (const BlockId above : reachable) {
      const BlockSet without = reached(fn, {kEntry}, above, &Block::successors);
      for (const BlockId below : reachable)
        ASSERT_EQ(dominators.dominates(above, below), !without[below]) << seed;
    }
  }
}

TEST(Loops, HoldTheBlocksThatReachABackEdge) {
  unsigned nested = 0;
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    Function fn = random_graph(seed);
    sort_blocks(fn);
    const Dominators dominators(fn);
    IdVector<BlockId, std::vector<BlockId>> latches(fn.blocks.size());
    bool reducible = true;
    for (const BlockId block : fn.blocks.ids()) {
      for (const BlockId from : fn[block].predecessors) {
        if (from < block) continue;
        latches[block].push_back(from);
        reducible &= dominators.dominates(block, from);
      }
    }
    if (!reducible) continue;

    IdVector<BlockId, std::vector<BlockId>> headers(fn.blocks.size());  // Outermost first.
    for (const BlockId header : fn.blocks.ids()) {
      BlockSet body = reached(fn, latches[header], header, &Block::predecessors);
      body[header] = !latches[header].empty();
      for (const BlockId block : fn.blocks.ids()) {
        if (body[block]) headers[block].push_back(header);
      }
    }
    const LoopForest forest = find_loops(fn);
    for (const BlockId block : fn.blocks.ids()) {
      std::vector<BlockId> found;
      for (LoopId loop = forest.innermost[block]; loop; loop = forest.loops[loop].parent) {
        ASSERT_EQ(forest.loops[loop].depth, headers[block].size() - found.size()) << seed;
        found.insert(found.begin(), forest.loops[loop].header);
      }
      ASSERT_TRUE(found == headers[block]) << seed;
      nested += found.size() > 1;
    }
  }
  EXPECT_GT(nested, 100);
}

}  // namespace
}  // namespace lanewise::ir
