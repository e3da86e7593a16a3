#include "ir/transform/lcssa.h"

#include <unordered_map>

namespace lanewise::ir {
namespace {

/// Below a loop, a value needs a phi exactly in the blocks whose immediate dominator is in the loop.
/// Every other block takes it from the nearest of those above it.
class LcssaBuilder {
 public:
  LcssaBuilder(Function& fn, Analyses& analyses)
      : fn_(fn),
        dominators_(analyses.dominators()),
        loops_(analyses.loops()),
        jump_pointers_(fn.blocks.size(), kEntry) {
    // Skew-binary jump pointers (Myers, 1983) find an ancestor in logarithmic time.
    IdVector<BlockId, uint32_t> depth(fn.blocks.size());
    for (const BlockId block : fn.blocks.ids()) {
      const BlockId parent = dominators_.parent(block);
      if (!parent) continue;
      depth[block] = depth[parent] + 1;
      const BlockId far = jump_pointers_[parent];
      jump_pointers_[block] = depth[parent] - depth[far] == depth[far] - depth[jump_pointers_[far]]
                                  ? jump_pointers_[far]
                                  : parent;
    }
  }

  void run() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) close_operands(value);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): closing one phi can add others.
    for (size_t i = 0; i < added_.size(); ++i) close_operands(added_[i]);

    IdVector<BlockId, std::vector<Value>> by_block(fn_.blocks.size());
    for (const Value phi : added_) by_block[fn_[phi].block].push_back(phi);
    for (const BlockId block : fn_.blocks.ids())
      fn_[block].insts.insert(fn_[block].insts.begin(), by_block[block].begin(), by_block[block].end());
  }

 private:
  void close_operands(Value value) {
    const Inst inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const BlockId user = inst.op == Op::phi ? fn_[inst.block].predecessors[i] : inst.block;
      Value& operand = inst.operands()[i];
      for (LoopId loop; loop = loops_.loop_of(fn_[operand]), !loops_.contains(loop, user);)
        operand = phi_at(first_block_after(loop, user), operand);
    }
  }

  /// The highest dominator of `user` that is still below the loop.
  BlockId first_block_after(LoopId loop, BlockId user) const {
    const auto is_after = [&](BlockId block) {
      return dominators_.dominates(loops_.loops[loop].header, block) && !loops_.contains(loop, block);
    };
    while (is_after(dominators_.parent(user)))
      user = is_after(jump_pointers_[user]) ? jump_pointers_[user] : dominators_.parent(user);
    return user;
  }

  Value phi_at(BlockId block, Value value) {
    Value& phi = made_[uint64_t{block.index} << 32 | value.index];
    if (!phi) {
      phi = fn_.create(Op::phi, fn_[value].type, std::vector<Value>(fn_[block].predecessors.size(), value));
      fn_[phi].block = block;
      added_.push_back(phi);
    }
    return phi;
  }

  Function& fn_;
  const Dominators& dominators_;
  const LoopForest& loops_;
  IdVector<BlockId, BlockId> jump_pointers_;
  std::unordered_map<uint64_t, Value> made_;
  std::vector<Value> added_;
};

}  // namespace

Preserved form_lcssa(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (analyses.loops().loops.empty()) return Preserved::all;
  LcssaBuilder(fn, analyses).run();
  return Preserved::cfg;
}

}  // namespace lanewise::ir
