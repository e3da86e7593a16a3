#pragma once

#include "ir/loops.h"

namespace lanewise::opt {

/// Answers in constant time whether a loop holds a block.
class LoopNesting {
 public:
  explicit LoopNesting(const ir::Function& fn);

  /// None for a block in no loop, and for no block.
  ir::LoopId innermost(ir::BlockId block) const { return block ? forest_.innermost[block] : ir::LoopId(); }
  ir::BlockId header(ir::LoopId loop) const { return forest_.loops[loop].header; }

  /// No loop stands for the whole function.
  bool contains(ir::LoopId loop, ir::BlockId block) const {
    if (!loop) return true;
    const ir::LoopId inner = innermost(block);
    return inner && first_[inner] - first_[loop] < size_[loop];
  }

 private:
  ir::LoopForest forest_;
  IdVector<ir::LoopId, uint32_t> first_;  // Each loop's range in a pre-order of the forest.
  IdVector<ir::LoopId, uint32_t> size_;
};

}  // namespace lanewise::opt
