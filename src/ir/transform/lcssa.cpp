#include "ir/transform/lcssa.h"

#include <algorithm>
#include <unordered_map>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loop_nesting.h"
#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::ir {
namespace {

/// A value may need a phi for each loop that it leaves, so the cost grows with the square of the depth.
constexpr uint32_t kMaxLoopDepth = 2048;

/// Gives whether there is a loop.
bool add_preheaders_and_latches(Function& fn) {
  const LoopForest forest = find_loops(fn);
  for (const Loop& loop : forest.loops) {
    if (loop.depth > kMaxLoopDepth)
      fail("its loops are nested {} deep, but the limit is {}",
           std::ranges::max(forest.loops, {}, &Loop::depth).depth, kMaxLoopDepth);
  }
  std::vector<uint8_t> chosen;
  for (const BlockId header : fn.blocks.ids()) {
    const auto is_back_edge = [&](BlockId from) { return from >= header; };
    const size_t back_edges = std::ranges::count_if(fn[header].predecessors, is_back_edge);
    if (back_edges == 0) continue;
    if (back_edges > 1 ||
        forest.innermost[std::ranges::max(fn[header].predecessors)] != forest.innermost[header]) {
      chosen.clear();
      for (const BlockId from : fn[header].predecessors) chosen.push_back(is_back_edge(from));
      split_predecessors(fn, header, chosen);
    }
    const std::vector<BlockId>& predecessors = fn[header].predecessors;
    if (predecessors.size() > 2 || fn[std::ranges::min(predecessors)].successors.size() > 1) {
      chosen.clear();
      for (const BlockId from : predecessors) chosen.push_back(!is_back_edge(from));
      split_predecessors(fn, header, chosen);
    }
  }
  return !forest.loops.empty();
}

/// Below a loop, a value needs a phi exactly in the blocks whose immediate dominator is in the loop.
/// Every other block takes it from the nearest of those above it.
class Closer {
 public:
  explicit Closer(Function& fn) : fn_(fn), dominators_(fn), loops_(fn), leap_(fn.blocks.size(), kEntry) {
    // Skew-binary jump pointers (Myers, 1983) find an ancestor in logarithmic time.
    IdVector<BlockId, uint32_t> depth(fn.blocks.size());
    for (const BlockId block : fn.blocks.ids()) {
      const BlockId parent = dominators_.parent(block);
      if (!parent) continue;
      depth[block] = depth[parent] + 1;
      const BlockId far = leap_[parent];
      leap_[block] = depth[parent] - depth[far] == depth[far] - depth[leap_[far]] ? leap_[far] : parent;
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
      for (LoopId loop; loop = loops_.innermost(fn_[operand].block), !loops_.contains(loop, user);)
        operand = phi_at(first_block_after(loop, user), operand);
    }
  }

  /// The highest dominator of `user` that is still below the loop.
  BlockId first_block_after(LoopId loop, BlockId user) const {
    const auto is_after = [&](BlockId block) {
      return dominators_.dominates(loops_.header(loop), block) && !loops_.contains(loop, block);
    };
    while (is_after(dominators_.parent(user)))
      user = is_after(leap_[user]) ? leap_[user] : dominators_.parent(user);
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
  const Dominators dominators_;
  const LoopNesting loops_;
  IdVector<BlockId, BlockId> leap_;
  std::unordered_map<uint64_t, Value> made_;
  std::vector<Value> added_;
};

}  // namespace

void form_lcssa(Function& fn) {
  if (!add_preheaders_and_latches(fn)) return;
  sort_blocks(fn);
  Closer(fn).run();
}

}  // namespace lanewise::ir
