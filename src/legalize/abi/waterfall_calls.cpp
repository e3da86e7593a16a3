#include "legalize/abi/waterfall_calls.h"

#include <algorithm>
#include <utility>

#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "ir/transform/emitter.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

bool needs_uniform_operand(const Function& fn, const Inst& inst) {
  return inst.op == Op::raise_stack || (inst.op == Op::call && !callee_of(fn, inst));
}

/// Builds `do { first = read_first_lane(x); if (x == first) use(first); } while (x != first)`. The use stays
/// inside the loop, since lanes that have left a loop wait for each other.
class WaterfallBuilder {
 public:
  explicit WaterfallBuilder(Function& fn) : fn_(fn), users_(fn.insts.size()), phis_(fn.insts.size()) {}

  /// Tells whether anything changed.
  bool run(const Uniformity& uniformity) {
    if (!find_users(uniformity)) return false;
    Rewriter rewriter(fn_);
    rewriter.run([&](Value value) {
      if (phis_[value]) return phis_[value];
      if (users_[value].empty()) return value;
      build_loop(rewriter.builder(), users_[value]);
      return Value();
    });
    return true;
  }

 private:
  bool find_users(const Uniformity& uniformity) {
    bool found = false;
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
        if (needs_uniform_operand(fn_, inst) && uniformity.divergent[inst.operand(0)]) {
          users_[value].push_back(value);
          found = true;
        } else if (inst.op == Op::call_result && !users_[inst.operand(0)].empty()) {
          users_[inst.operand(0)].push_back(value);
        }
      }
    }
    return found;
  }

  void build_loop(Builder& build, std::span<const Value> originals) {
    const BlockId header = fn_.blocks.add({});
    const BlockId body = fn_.blocks.add({});
    const BlockId latch = fn_.blocks.add({});
    const BlockId after = fn_.blocks.add({});
    const Inst user = fn_[originals[0]];
    build.jump(header);
    build.move_to(header);
    const Value first = from_first_lane(build, user.operand(0));
    const Value served = build.icmp(IntPredicate::eq, std::exchange(user.operands()[0], first), first);
    build.branch(served, body, latch);

    build.move_to(body);
    const Value copy = build.emit(user.op, user.type, user.operands(), user.payload);
    for (const Value result : originals.subspan(1)) {
      const Type type = fn_[result].type;
      const std::array sources{fn_.undef(type),
                               build.emit(Op::call_result, type, {copy}, fn_[result].payload)};
      phis_[result] = append(fn_, latch, Op::phi, type, sources);
    }
    build.jump(latch);
    build.move_to(latch);
    build.branch(served, after, header);
    build.move_to(after);
  }

  Function& fn_;
  IdVector<Value, std::vector<Value>> users_;  // For one that needs a loop: itself, then its results.
  IdVector<Value, Value> phis_;                // What stands for such a result.
};

}  // namespace

Preserved waterfall_calls(const Module& /*module*/, Function& fn, Analyses& analyses) {
  const auto may_need_loop = [&](const Inst& inst) { return needs_uniform_operand(fn, inst); };
  if (std::ranges::none_of(fn.insts, may_need_loop)) return Preserved::all;
  return WaterfallBuilder(fn).run(analyses.uniformity()) ? Preserved::nothing : Preserved::all;
}

}  // namespace lanewise::legalize
