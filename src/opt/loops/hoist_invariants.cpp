#include "opt/loops/hoist_invariants.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/cfg.h"
#include "ir/fold.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// In instructions. A tuned bound: the longer the loop, the less a few hoisted instructions save, and the
/// likelier it is to need their registers.
constexpr size_t kMaxLoopSize = 512;
/// The registers that hoisted values may hold throughout a loop. A tuned trade of instructions against
/// occupancy.
constexpr size_t kMaxEnteringDwords = 8;

/// Whether it is likely to cost no machine instruction, or to be folded into that of its user.
bool is_free(const Function& fn, const Inst& inst) {
  switch (inst.op) {
    case Op::ptr_add: return inst.type == Type::b64 || fn.constant_bits(inst.operand(1));
    case Op::tuple:
    case Op::extract:
    case Op::trunc:
    case Op::high16:
    case Op::anyext:
    case Op::zext:
    case Op::icmp:
    case Op::fneg:
    case Op::fabs: return true;
    default: return false;
  }
}

bool can_move(const Inst& inst) {
  switch (inst.op) {
    case Op::fdiv:
    case Op::div_scale:
    case Op::div_scale_flag:
    case Op::div_fmas: return false;
    default: return inst.has(Trait::integer) || inst.has(Trait::floating);
  }
}

class Hoister {
 public:
  explicit Hoister(Function& fn) : fn_(fn), states_(fn.insts.size()) {}

  void hoist(std::span<const BlockId> blocks) {
    const BlockId header = blocks[0];
    std::vector<uint8_t> enters;
    for (const BlockId from : fn_[header].predecessors) enters.push_back(from < header);
    const std::vector<Value> invariants = find_invariants(blocks);
    if (!choose(invariants)) return;

    BlockId preheader = std::ranges::min(fn_[header].predecessors);
    if (std::ranges::count(enters, 1) != 1 || fn_[preheader].successors.size() != 1) {
      preheader = split_predecessors(fn_, header, enters);
      states_.resize(fn_.insts.size());
    }
    for (const BlockId block : blocks)
      std::erase_if(fn_[block].insts, [&](Value value) { return states_[value].moves; });
    for (const Value value : invariants) {
      if (!std::exchange(states_[value].moves, false)) continue;
      fn_[value].block = preheader;
      fn_[preheader].insts.insert(fn_[preheader].insts.end() - 1, value);
    }
  }

 private:
  struct State {
    BlockId loop;       ///< The header of the last loop that was seen to hold it.
    uint32_t cost = 0;  ///< Roughly, the instructions in that loop that make it.
    bool is_invariant = false;
    bool is_wanted = false;  ///< An instruction that stays in the loop uses it.
    bool moves = false;
  };

  std::vector<Value> find_invariants(std::span<const BlockId> blocks) {
    std::vector<Value> found;
    header_ = blocks[0];
    for (const BlockId block : blocks) {
      for (const Value value : fn_[block].insts) {
        const Inst& inst = fn_[value];
        State state{.loop = header_, .cost = !is_free(fn_, inst), .is_invariant = can_move(inst)};
        for (const Value operand : inst.operands()) {
          if (states_[operand].loop != header_) continue;
          state.is_invariant &= states_[operand].is_invariant;
          state.cost = std::min<uint32_t>(state.cost + states_[operand].cost, kMaxLoopSize);
        }
        states_[value] = state;
        if (state.is_invariant) found.push_back(value);
      }
    }
    for (const BlockId block : blocks) {
      for (const Value value : fn_[block].insts) {
        if (!states_[value].is_invariant) mark_operands(value, &State::is_wanted);
      }
    }
    return found;
  }

  void mark_operands(Value value, bool State::* mark) {
    for (const Value operand : fn_[value].operands()) {
      if (states_[operand].loop == header_) states_[operand].*mark = true;
    }
  }

  /// Marks the costliest invariants that fit, and their operands, to move. Gives whether there are any.
  bool choose(std::span<const Value> invariants) {
    std::vector<Value> roots;
    for (const Value value : std::views::reverse(invariants)) {
      if (!states_[value].is_wanted) continue;
      if (is_free(fn_, fn_[value])) {
        mark_operands(value, &State::is_wanted);
      } else {
        roots.push_back(value);
      }
    }
    std::ranges::sort(roots, std::greater(),
                      [&](Value value) { return std::pair(states_[value].cost, value); });
    size_t dwords = 0;
    for (const Value root : roots) {
      dwords += dwords_of(fn_[root].type);
      states_[root].moves = dwords <= kMaxEnteringDwords;
    }
    for (const Value value : std::views::reverse(invariants)) {
      if (states_[value].moves) mark_operands(value, &State::moves);
    }
    return !roots.empty();
  }

  Function& fn_;
  IdVector<Value, State> states_;
  BlockId header_;
};

}  // namespace

Preserved hoist_invariants(const Module& /*module*/, Function& fn, Analyses& analyses) {
  sort_blocks(fn, analyses);
  const LoopForest& forest = analyses.loops();
  if (forest.loops.empty() || !analyses.is_reducible()) return Preserved::all;
  IdVector<LoopId, std::vector<BlockId>> blocks(forest.loops.size());
  IdVector<LoopId, size_t> sizes(forest.loops.size());
  for (const BlockId block : fn.blocks.ids()) {
    const LoopId loop = forest.innermost[block];
    if (!loop) continue;
    blocks[loop].push_back(block);
    sizes[loop] += fn[block].insts.size();
    // No code may cross a scheduling barrier, and only innermost loops are taken, so these count as too long.
    if (std::ranges::any_of(fn[block].insts,
                            [&](Value value) { return fn[value].op == Op::schedule_barrier; }))
      sizes[loop] += kMaxLoopSize;
    if (const LoopId parent = forest.loops[loop].parent) sizes[parent] += kMaxLoopSize;
  }
  Hoister hoister(fn);
  for (const LoopId loop : forest.loops.ids()) {
    if (sizes[loop] <= kMaxLoopSize) hoister.hoist(blocks[loop]);
  }
  if (fn.blocks.size() == forest.innermost.size()) return Preserved::cfg;
  sort_blocks(fn);
  return Preserved::nothing;
}

}  // namespace lanewise::opt
