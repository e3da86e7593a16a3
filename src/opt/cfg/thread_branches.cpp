#include "opt/cfg/thread_branches.h"

#include <algorithm>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/cfg.h"
#include "ir/transform/make_reducible.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr unsigned kMaxConditionDepth = 3;
constexpr size_t kMaxEdges = 16;

class Assumer {
 public:
  explicit Assumer(Function& fn) : fn_(fn), dominators_(fn), facts_(fn.insts.size()) {}

  void run() {
    for (const BlockId block : dominators_.pre_order()) {
      if (const std::vector<BlockId>& predecessors = fn_[block].predecessors; predecessors.size() == 1) {
        const Block& before = fn_[predecessors[0]];
        if (const Inst& last = fn_[before.terminator()]; last.op == Op::branch)
          assume(last.operand(0), before.successors[0] == block, block, 0);
      }
      for (const Value value : fn_[block].insts) {
        if (fn_[value].op == Op::phi) continue;
        for (Value& operand : fn_[value].operands()) {
          const Fact fact = operand.index < facts_.size() ? facts_[operand] : Fact();
          if (fact.below && dominators_.dominates(fact.below, block))
            operand = fn_.constant(Type::b1, fact.truth);
        }
      }
    }
  }

 private:
  struct Fact {
    BlockId below;
    bool truth = false;
  };

  void assume(Value condition, bool truth, BlockId below, unsigned depth) {
    const Inst& inst = fn_[condition];
    if (!inst.block) return;
    if (Fact& fact = facts_[condition]; !fact.below || !dominators_.dominates(fact.below, below))
      fact = {below, truth};
    if (depth == kMaxConditionDepth || inst.op != (truth ? Op::bit_and : Op::bit_or)) return;
    for (const Value part : inst.operands()) assume(part, truth, below, depth + 1);
  }

  Function& fn_;
  const Dominators dominators_;
  IdVector<Value, Fact> facts_;
};

class Threader {
 public:
  explicit Threader(Function& fn) : fn_(fn), forest_(find_loops(fn)), uses_(fn.insts.size()) {
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        for (const Value operand : fn[value].operands()) ++uses_[operand];
        minds_lanes_ |= fn[value].has(Trait::convergent) && fn[value].op != Op::barrier;
      }
    }
  }

  void run() {
    for (const BlockId block : fn_.blocks.ids()) {
      const Block& join = fn_[block];
      if (join.insts.size() != 2 || join.predecessors.size() > kMaxEdges) continue;
      const Value phi = join.insts[0];
      const Inst& last = fn_[join.terminator()];
      if (fn_[phi].op == Op::phi && uses_[phi] == 1 && last.op == Op::branch && last.operand(0) == phi &&
          !is_header(block))
        thread(block, phi);
    }
    sort_blocks(fn_);
  }

 private:
  bool is_header(BlockId block) const {
    return forest_.innermost[block] && forest_.loops[forest_.innermost[block]].header == block;
  }

  void thread(BlockId block, Value phi) {
    std::vector<uint8_t> dropped(fn_[block].predecessors.size());
    for (size_t i = 0; i < dropped.size(); ++i) {
      const std::optional<uint64_t> truth = fn_.constant_bits(fn_[phi].operand(i));
      if (!truth) continue;
      const BlockId from = fn_[block].predecessors[i];
      const BlockId target = fn_[block].successors[*truth == 0];
      // A block that came to lead only out of its loop would run after it, with other lanes.
      const bool may_leave =
          forest_.innermost[target] != forest_.innermost[block] && forest_.innermost[block];
      std::vector<BlockId>& ways = fn_[from].successors;
      std::vector<BlockId>& entries = fn_[target].predecessors;
      if ((may_leave && minds_lanes_) || is_header(target) || ways.size() > 2 || entries.size() > kMaxEdges ||
          std::ranges::count(ways, block) + std::ranges::count(ways, target) != 1)
        continue;
      const size_t edge = std::ranges::find(entries, block) - entries.begin();
      for (const Value join : phis(fn_, target)) {
        std::vector<Value> operands(fn_[join].operands().begin(), fn_[join].operands().end());
        operands.push_back(Value(operands[edge]));
        fn_.set_operands(join, operands);
      }
      entries.push_back(from);
      std::ranges::replace(ways, block, target);
      dropped[i] = true;
    }
    drop_predecessors(fn_, block, dropped);
  }

  Function& fn_;
  const LoopForest forest_;
  IdVector<Value, uint32_t> uses_;
  bool minds_lanes_ = false;
};

}  // namespace

void thread_branches(const Module& /*module*/, Function& fn) {
  sort_blocks(fn);
  if (fn.blocks.size() == 1) return;
  Assumer(fn).run();
  if (is_reducible(fn)) Threader(fn).run();
}

}  // namespace lanewise::opt
