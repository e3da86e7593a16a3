#include "mir/analysis/destinations.h"

namespace lanewise::mir {
namespace {

bool only_branches(const Block& block) { return block.insts.size() == 1 && block.insts[0]->is_branch(); }

}  // namespace

IdVector<BlockId, BlockId> find_destinations(const Function& fn) {
  IdVector<BlockId, BlockId> destinations(fn.blocks.size());
  for (BlockId block(fn.blocks.size()); block.index-- > 0;) {
    destinations[block] = block;
    if (block.index == 0 || !only_branches(fn[block])) continue;
    const BlockId target = fn[block].insts[0]->target;
    if (target > block) {
      destinations[block] = destinations[target];
    } else if (!only_branches(fn[target])) {
      destinations[block] = target;
    }
  }
  return destinations;
}

}  // namespace lanewise::mir
