#include "legalize/abi/open_endless_loops.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/cfg.h"

namespace lanewise::legalize {

using namespace ir;

Preserved open_endless_loops(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (fn.kernel) return Preserved::all;
  const LoopForest& forest = analyses.loops();
  const BlockOrder& order = analyses.block_order();
  const auto returns = [&](BlockId block) { return fn[block].successors.empty(); };
  if (std::ranges::none_of(order.blocks, returns) || returns(order.blocks.back())) return Preserved::all;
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
      // Some lane is always active, but no pass folds this.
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
  return Preserved::nothing;
}

}  // namespace lanewise::legalize
