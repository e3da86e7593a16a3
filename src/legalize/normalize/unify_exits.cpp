#include "legalize/normalize/unify_exits.h"

#include <algorithm>

#include "ir/cfg.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

void avoid_unreachable(Function& fn) {
  IdVector<BlockId, uint8_t> never_runs(fn.blocks.size());
  const auto is_never_run = [&](BlockId block) { return never_runs[block] != 0; };
  for (size_t i = fn.blocks.size(); i-- > 0;) {
    const Block& block = fn[BlockId(i)];
    const Op op = fn[block.terminator()].op;
    if (op != Op::ret && std::ranges::all_of(block.successors, is_never_run)) {
      never_runs[BlockId(i)] = std::none_of(block.insts.begin(), block.insts.end() - 1,
                                            [&](Value value) { return fn[value].has_effects(); });
    } else if (op == Op::branch && std::ranges::any_of(block.successors, is_never_run)) {
      const Value condition = fn.constant(Type::b1, never_runs[block.successors[1]]);
      fn[block.terminator()].operands()[0] = condition;
    }
  }
}

}  // namespace

Preserved unify_exits(const Module& /*module*/, Function& fn, Analyses& analyses) {
  sort_blocks(fn, analyses);
  avoid_unreachable(fn);
  std::vector<BlockId> exits;
  std::vector<Value> results;
  results.reserve(fn.results.size());
  for (const Type type : fn.results) results.push_back(fn.undef(type));
  for (const BlockId block : fn.blocks.ids()) {
    if (!fn[block].successors.empty()) continue;
    exits.push_back(block);
    const Value terminator = fn[block].terminator();
    if (fn[terminator].op == Op::ret) continue;
    fn[terminator].become(Op::ret);
    fn.set_operands(terminator, results);
  }
  if (exits.size() < 2) return Preserved::cfg;

  const BlockId exit = fn.blocks.add({});
  std::vector<Value> incoming(exits.size());
  for (size_t i = 0; i < results.size(); ++i) {
    std::ranges::transform(exits, incoming.begin(),
                           [&](BlockId block) { return fn[fn[block].terminator()].operand(i); });
    results[i] = append(fn, exit, Op::phi, fn.results[i], incoming);
  }
  append(fn, exit, Op::ret, Type::none, results);
  for (const BlockId block : exits) {
    fn[block].insts.pop_back();
    append(fn, block, Op::jump, Type::none);
    fn.add_edge(block, exit);
  }
  return Preserved::nothing;
}

}  // namespace lanewise::legalize
