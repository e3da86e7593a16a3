#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "mir/function.h"

namespace lanewise::mir {

using InstList = std::vector<Inst*>;

inline size_t count_instructions(const Function& fn) {
  size_t count = 0;
  for (const Block& block : fn.blocks) count += block.insts.size();
  return count;
}

/// Rewrites each block given a state that flows forward over the wave's graph. `Pass` provides:
///
///   State                                          empty by default
///   bool join(State& into, const State& other)     widens `into`, and tells whether it changed
///   const State& run(BlockId, const State& entry, InstList& out)
///                                                  appends the block's new code, and returns its exit state
///
/// `run` always sees the original code, and its last answer stands. Entry states only widen, so the sweeps
/// end even though a fix that a wider entry state needs may narrow the exit state.
/// Costs: one run of each block outside loops; a further sweep for each back edge that a fact must cross.
template <typename Pass>
void rewrite_forward(Function& fn, Pass& pass) {
  struct Visit {
    typename Pass::State entry;
    uint32_t first = 0;
    uint32_t end = 0;
    bool stale = true;
  };
  IdVector<BlockId, Visit> visits(fn.blocks.size());
  InstList code;
  code.reserve(2 * count_instructions(fn));
  for (uint32_t restart = 0; restart != BlockId::kNone;) {
    const uint32_t lowest = std::exchange(restart, BlockId::kNone);
    for (BlockId block(lowest); block.index < visits.size(); ++block.index) {
      Visit& visit = visits[block];
      if (!std::exchange(visit.stale, false)) continue;
      visit.first = code.size();
      const auto& exit = pass.run(block, visit.entry, code);
      visit.end = code.size();
      for (const BlockId successor : fn[block].wave_successors) {
        if (!pass.join(visits[successor].entry, exit)) continue;
        visits[successor].stale = true;
        if (successor <= block) restart = std::min(restart, successor.index);
      }
    }
  }
  for (const BlockId block : fn.blocks.ids()) {
    fn[block].insts.assign(code.begin() + visits[block].first, code.begin() + visits[block].end);
  }
}

/// An instruction that has an immediate and no operands.
inline Inst* create_with_immediate(Function& fn, isa::Op op, int32_t immediate) {
  Inst* inst = fn.create(op, {}, {});
  inst->modifiers.offset = immediate;
  return inst;
}

}  // namespace lanewise::mir
