#include "opt/cfg/propagate_conditions.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// An arbitrary bound on the levels of `and` and `or` that are followed, which keeps the time linear.
constexpr unsigned kMaxConditionDepth = 3;

class ConditionPropagator {
 public:
  ConditionPropagator(Function& fn, const Dominators& dominators)
      : fn_(fn), dominators_(dominators), facts_(fn.insts.size()) {}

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
  /// A condition has this truth in the blocks that `below` dominates.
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
  const Dominators& dominators_;
  IdVector<Value, Fact> facts_;
};

}  // namespace

Preserved propagate_conditions(const Module& /*module*/, Function& fn, Analyses& analyses) {
  sort_blocks(fn, analyses);
  if (fn.blocks.size() == 1) return Preserved::all;
  ConditionPropagator(fn, analyses.dominators()).run();
  return Preserved::cfg;
}

}  // namespace lanewise::opt
