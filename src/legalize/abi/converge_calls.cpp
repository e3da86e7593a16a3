#include "legalize/abi/converge_calls.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/call_graph.h"
#include "ir/analysis/uniformity.h"
#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "legalize/normalize/normalize.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

bool needs_agreement(const Function& fn, const Inst& inst) {
  return inst.op == Op::raise_stack || (inst.op == Op::call && !callee_of(fn, inst));
}

/// Gives each loop that nothing leaves an exit that is never taken. `ret` is then last in the wave's walk.
bool open_endless_loops(Function& fn) {
  const LoopForest forest = find_loops(fn);
  const BlockOrder order = order_blocks(fn, forest);
  const auto returns = [&](BlockId block) { return fn[block].successors.empty(); };
  if (std::ranges::none_of(order.blocks, returns) || returns(order.blocks.back())) return false;
  Builder build(fn);
  for (uint32_t first = 0; first < order.end();) {
    const LoopId loop = forest.innermost[order.blocks[first]];
    const uint32_t last = loop ? order.latch_position[loop] : first;
    const auto leaves = [&](BlockId block) {
      return std::ranges::any_of(fn[block].successors,
                                 [&](BlockId next) { return order.position[next] > last; });
    };
    if (loop && std::ranges::none_of(std::span(order.blocks).subspan(first, last + 1 - first), leaves)) {
      const BlockId latch = order.blocks[last];
      const BlockId exit = fn.blocks.add({});
      fn[latch].insts.pop_back();
      build.move_to(latch);
      const Value lanes = build.emit(Op::ballot, Type::b64, {build.constant(Type::b1, 1)});
      build.emit(Op::branch, Type::none, {build.icmp(IntPredicate::ne, lanes, build.constant(Type::b64, 0))});
      fn.add_edge(latch, exit);
      std::vector<Value> results;
      results.reserve(fn.results.size());
      for (const Type type : fn.results) results.push_back(fn.undef(type));
      append(fn, exit, Op::ret, Type::none, results);
    }
    first = last + 1;
  }
  return true;
}

/// Builds `do { first = read_first_lane(x); if (x == first) use(first); } while (x != first)`. The use stays
/// inside the loop, since lanes that have left a loop wait for each other.
class Serializer {
 public:
  explicit Serializer(Function& fn) : fn_(fn), users_(fn.insts.size()), phis_(fn.insts.size()) {}

  /// Tells whether anything changed.
  bool run() {
    if (!find_users()) return false;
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
  bool find_users() {
    const LoopForest forest = find_loops(fn_);
    const Uniformity uniformity = analyze_uniformity(fn_, forest, order_blocks(fn_, forest));
    bool found = false;
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
        if (needs_agreement(fn_, inst) && uniformity.divergent[inst.operand(0)]) {
          users_[value].push_back(value);
          found = true;
        } else if (inst.op == Op::call_result && !users_[inst.operand(0)].empty()) {
          users_[inst.operand(0)].push_back(value);
        }
      }
    }
    return found;
  }

  static Value first_lane(Builder& build, Value value) {
    if (build.type_of(value) == Type::b32) return build.op(Op::read_first_lane, {value});
    const Value low = first_lane(build, build.extract(value, 0));
    return build.pair(low, first_lane(build, build.extract(value, 1)));
  }

  void build_loop(Builder& build, std::span<const Value> originals) {
    const BlockId header = fn_.blocks.add({});
    const BlockId body = fn_.blocks.add({});
    const BlockId latch = fn_.blocks.add({});
    const BlockId after = fn_.blocks.add({});
    const Inst user = fn_[originals[0]];
    build.jump(header);
    build.move_to(header);
    const Value first = first_lane(build, user.operand(0));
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

void converge_calls(const Module& module, Function& fn) {
  if (!fn.kernel && open_endless_loops(fn)) normalize(module, fn);
  const auto may_diverge = [&](const Inst& inst) { return needs_agreement(fn, inst); };
  if (std::ranges::any_of(fn.insts, may_diverge) && Serializer(fn).run()) normalize(module, fn);
}

}  // namespace lanewise::legalize
