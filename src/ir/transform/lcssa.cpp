#include "ir/transform/lcssa.h"

#include <ranges>
#include <unordered_map>

#include "ir/analysis/ancestors.h"

namespace lanewise::ir {
namespace {

/// Below a loop, a value needs a phi exactly in the blocks whose immediate dominator is in the loop.
/// Every other block takes it from the nearest of those above it.
class LcssaBuilder {
 public:
  LcssaBuilder(Function& fn, Analyses& analyses)
      : fn_(fn), dominators_(analyses.dominators()), loops_(analyses.loops()), tree_(fn.blocks.size()) {
    for (const BlockId block : fn.blocks.ids()) {
      if (const BlockId parent = dominators_.parent(block)) tree_.add(block.index, parent.index);
    }
  }

  bool run(size_t most) {
    most_ = most;
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) close_operands(value);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): closing one phi can add others.
    for (size_t i = 0; i < added_.size(); ++i) close_operands(added_[i]);
    if (operands_ > most_) {
      for (const auto& [operand, before] : replaced_ | std::views::reverse) *operand = before;
      return false;
    }

    IdVector<BlockId, std::vector<Value>> by_block(fn_.blocks.size());
    for (const Value phi : added_) by_block[fn_[phi].block].push_back(phi);
    for (const BlockId block : fn_.blocks.ids())
      fn_[block].insts.insert(fn_[block].insts.begin(), by_block[block].begin(), by_block[block].end());
    return true;
  }

 private:
  void close_operands(Value value) {
    const Inst inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const BlockId user = inst.op == Op::phi ? fn_[inst.block].predecessors[i] : inst.block;
      Value& operand = inst.operands()[i];
      if (is_closed(operand, user) || operands_ > most_) continue;
      replaced_.emplace_back(&operand, operand);
      // Many uses of a value from deep in a nest would each walk the whole chain of its phis.
      Value& last = last_phi_[operand.index];
      if (last && dominators_.dominates(fn_[last].block, user)) operand = last;
      while (!is_closed(operand, user))
        operand = phi_at(first_block_after(loops_.loop_of(fn_[operand]), user), operand);
      last = operand;
    }
  }

  bool is_closed(Value value, BlockId user) const {
    return loops_.contains(loops_.loop_of(fn_[value]), user);
  }

  /// The highest dominator of `user` that is still below the loop.
  BlockId first_block_after(LoopId loop, BlockId user) const {
    return BlockId(tree_.highest(user.index, [&](uint32_t index) {
      const BlockId block(index);
      return dominators_.dominates(loops_.loops[loop].header, block) && !loops_.contains(loop, block);
    }));
  }

  Value phi_at(BlockId block, Value value) {
    Value& phi = made_[uint64_t{block.index} << 32 | value.index];
    if (!phi) {
      phi = fn_.create(Op::phi, fn_[value].type, std::vector<Value>(fn_[block].predecessors.size(), value));
      fn_[phi].block = block;
      added_.push_back(phi);
      operands_ += fn_[phi].operand_count;
    }
    return phi;
  }

  Function& fn_;
  const Dominators& dominators_;
  const LoopForest& loops_;
  Ancestors tree_;
  std::unordered_map<uint32_t, Value> last_phi_;
  std::unordered_map<uint64_t, Value> made_;
  std::vector<Value> added_;
  std::vector<std::pair<Value*, Value>> replaced_;
  size_t operands_ = 0;
  size_t most_ = 0;
};

}  // namespace

bool form_lcssa(Function& fn, Analyses& analyses, size_t most) {
  return LcssaBuilder(fn, analyses).run(most);
}

}  // namespace lanewise::ir
