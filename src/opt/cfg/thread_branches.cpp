#include "opt/cfg/thread_branches.h"

#include <algorithm>

#include "ir/cfg.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// An arbitrary bound on the predecessors of the two blocks. Each threaded edge copies the phis of its
/// target.
constexpr size_t kMaxEdges = 16;

class JumpThreader {
 public:
  JumpThreader(Function& fn, const LoopForest& forest) : fn_(fn), forest_(forest), uses_(fn.insts.size()) {
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        for (const Value operand : fn[value].operands()) ++uses_[operand];
        has_convergent_ |= fn[value].has(Trait::convergent) && fn[value].op != Op::barrier;
      }
    }
  }

  /// Gives whether it threaded any edge.
  bool run() {
    for (const BlockId block : fn_.blocks.ids()) {
      const Block& join = fn_[block];
      if (join.insts.size() != 2 || join.predecessors.size() > kMaxEdges) continue;
      const Value phi = join.insts[0];
      const Inst& last = fn_[join.terminator()];
      if (fn_[phi].op == Op::phi && uses_[phi] == 1 && last.op == Op::branch && last.operand(0) == phi &&
          !forest_.is_header(block))
        thread(block, phi);
    }
    if (changed_) sort_blocks(fn_);
    return changed_;
  }

 private:
  void thread(BlockId block, Value phi) {
    std::vector<uint8_t> dropped(fn_[block].predecessors.size());
    for (size_t i = 0; i < dropped.size(); ++i) {
      const std::optional<uint64_t> truth = fn_.constant_bits(fn_[phi].operand(i));
      if (!truth) continue;
      const BlockId from = fn_[block].predecessors[i];
      const BlockId target = fn_[block].successors[*truth == 0];
      // If `from` came to lead only out of its loop, it would no longer be part of it. It would then run
      // after the loop with other lanes active, which a convergent operation can tell.
      const bool may_leave =
          forest_.innermost[target] != forest_.innermost[block] && forest_.innermost[block];
      std::vector<BlockId>& successors = fn_[from].successors;
      std::vector<BlockId>& entries = fn_[target].predecessors;
      if ((may_leave && has_convergent_) || forest_.is_header(target) || successors.size() > 2 ||
          entries.size() > kMaxEdges ||
          std::ranges::count(successors, block) + std::ranges::count(successors, target) != 1)
        continue;
      const size_t edge = std::ranges::find(entries, block) - entries.begin();
      for (const Value join : phis(fn_, target)) {
        std::vector<Value> operands(fn_[join].operands().begin(), fn_[join].operands().end());
        operands.push_back(Value(operands[edge]));
        fn_.set_operands(join, operands);
      }
      entries.push_back(from);
      std::ranges::replace(successors, block, target);
      dropped[i] = true;
      changed_ = true;
    }
    drop_predecessors(fn_, block, dropped);
  }

  Function& fn_;
  const LoopForest& forest_;
  IdVector<Value, uint32_t> uses_;
  bool has_convergent_ = false;
  bool changed_ = false;
};

}  // namespace

Preserved thread_branches(const Module& /*module*/, Function& fn, Analyses& analyses) {
  sort_blocks(fn, analyses);
  if (fn.blocks.size() == 1 || !analyses.is_reducible()) return Preserved::all;
  return JumpThreader(fn, analyses.loops()).run() ? Preserved::nothing : Preserved::all;
}

}  // namespace lanewise::opt
