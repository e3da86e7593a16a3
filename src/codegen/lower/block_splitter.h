#pragma once

#include <utility>
#include <vector>

#include "mir/blocks.h"
#include "mir/walk.h"

namespace lanewise::codegen {

/// An allocated operand without its values and modifiers.
inline mir::Operand registers(const mir::Operand& operand) {
  return mir::Operand::physical(operand.reg, operand.dwords);
}

/// Replaces instructions of allocated code by code that may have blocks of its own.
class BlockSplitter {
 public:
  explicit BlockSplitter(mir::Function& fn) : fn_(fn) {}

  /// Calls `expand` in the place of each instruction that is `wanted`. The rest of its block follows in the
  /// block that `expand` ends in. If there are new blocks, the function leaves SSA form.
  template <typename Wanted, typename Expand>
  void run(Wanted wanted, Expand expand) {
    const size_t count = fn_.blocks.size();
    for (size_t index = 0; index < count; ++index) {
      move_to(mir::BlockId(index));
      if (!mir::any_in(fn_, fn_[block_], wanted)) continue;
      mir::EdgeList successors = std::exchange(fn_[block_].wave_successors, {});
      for (mir::Inst* inst : std::exchange(fn_[block_].insts, {})) {
        if (wanted(inst)) {
          expand(*inst);
        } else {
          append(inst);
        }
      }
      fn_[block_].wave_successors = std::move(successors);
    }
    if (order_.size() == count) return;
    mir::leave_ssa(fn_);
    for (mir::Block& block : fn_.blocks) block.wave_predecessors.clear();
    for (const mir::BlockId block : order_) {
      for (const mir::BlockId next : fn_[block].wave_successors) fn_[next].wave_predecessors.push_back(block);
    }
    mir::reorder_blocks(fn_, order_);
  }

  mir::BlockId block() const { return block_; }
  /// It is as deep in loops as the current one.
  mir::BlockId add_block() { return fn_.blocks.add({.loop_depth = fn_[block_].loop_depth}); }
  /// Each new block is moved to once, in the order of the code.
  void move_to(mir::BlockId block) { order_.push_back(block_ = block); }

  mir::Inst& append(mir::Inst* inst) { return *fn_[block_].insts.emplace_back(inst); }

  void branch(isa::Op op, mir::BlockId target) {
    append(fn_.create(op, {}, {})).target = target;
    fn_[block_].wave_successors.push_back(target);
  }

 private:
  mir::Function& fn_;
  mir::BlockId block_;
  std::vector<mir::BlockId> order_;
};

}  // namespace lanewise::codegen
