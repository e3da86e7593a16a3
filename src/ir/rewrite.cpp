#include "ir/rewrite.h"

#include <algorithm>

#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::ir {

Rewriter::Rewriter(Function& fn) : fn_(fn), builder_(fn), replacement_(fn.insts.size()) { sort_blocks(fn); }

void Rewriter::begin_block(BlockId block) {
  pending_.assign(fn_[block].insts.begin(), fn_[block].insts.end());
  fn_[block].insts.clear();
  successors_.swap(fn_[block].successors);
  builder_.move_to(block);
}

void Rewriter::restore_successors(BlockId block) {
  const BlockId last = builder_.block();
  LW_ASSERT(fn_[last].successors.empty());
  successors_.swap(fn_[last].successors);
  if (last == block) return;
  for (const BlockId successor : fn_[last].successors)
    std::ranges::replace(fn_[successor].predecessors, block, last);
}

void Rewriter::patch_phis() {
  for (const BlockId block : fn_.blocks.ids()) {
    for (const Value phi : phis(fn_, block)) {
      for (Value& operand : fn_[phi].operands()) operand = mapped(operand);
    }
  }
}

}  // namespace lanewise::ir
