#include "mir/walk.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace lanewise::mir {
namespace {

TEST(Walk, VisitsEachInstructionInOrderWhenItFetchesAhead) {
  Function fn;
  fn.values.resize(100000);
  for (const unsigned length : {0, 1, 7, 8, 9, 0, 40, 3}) {
    Block& block = fn.blocks.emplace_back();
    while (block.insts.size() < length) block.insts.push_back(fn.create(isa::Op::s_nop, {}, {}));
  }
  for (const Block& block : fn.blocks) {
    std::vector<Inst*> down;
    for (Inst* inst : walk(fn, block)) down.push_back(inst);
    EXPECT_EQ(down, block.insts);
    for (const Direction blocks : {Direction::down, Direction::up}) {
      std::vector<Inst*> up;
      for (Inst* inst : walk_back(fn, block, blocks)) up.push_back(inst);
      std::ranges::reverse(up);
      EXPECT_EQ(up, block.insts);
    }
  }
}

TEST(EdgeList, KeepsItsBlocksAsItGrowsMovesAndIsFilledAgain) {
  EdgeList list;
  for (const unsigned length : {1, 2, 3, 40, 2, 5}) {
    list.clear();
    std::vector<BlockId> expected;
    while (expected.size() < length) list.push_back(expected.emplace_back(length + expected.size()));
    EdgeList moved = std::move(list);
    EXPECT_THAT(moved, testing::ElementsAreArray(expected));
    list = std::move(moved);
  }
}

}  // namespace
}  // namespace lanewise::mir
