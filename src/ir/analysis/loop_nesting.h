#pragma once

#include "ir/analysis/loops.h"

namespace lanewise::ir {

/// Answers in constant time whether a loop holds a block.
class LoopNesting {
 public:
  explicit LoopNesting(const Function& fn);

  /// None for a block in no loop, and for no block.
  LoopId innermost(BlockId block) const { return block ? forest_.innermost[block] : LoopId(); }
  BlockId header(LoopId loop) const { return forest_.loops[loop].header; }

  /// No loop stands for the whole function.
  bool contains(LoopId loop, BlockId block) const {
    if (!loop) return true;
    const LoopId inner = innermost(block);
    return inner && first_[inner] - first_[loop] < size_[loop];
  }

 private:
  LoopForest forest_;
  IdVector<LoopId, uint32_t> first_;  // Each loop's range in a pre-order of the forest.
  IdVector<LoopId, uint32_t> size_;
};

}  // namespace lanewise::ir
