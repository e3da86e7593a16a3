#include "ir/analysis/uniformity.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "ir/analysis/crowds.h"
#include "ir/cfg.h"

namespace lanewise::ir {
namespace {

/// Sorted positions.
using Positions = std::vector<uint32_t>;

void insert(Positions& set, uint32_t position) {
  const auto next = std::ranges::lower_bound(set, position);
  if (next == set.end() || *next != position) set.insert(next, position);
}

void unite(Positions& set, std::span<const uint32_t> more) {
  if (std::ranges::includes(set, more)) return;
  Positions both;
  both.reserve(set.size() + more.size());
  std::ranges::set_union(set, more, std::back_inserter(both));
  set = std::move(both);
}

/// Each lane has its own scratch, and a flat address may point there.
bool reads_private_memory(const Inst& inst) {
  if (inst.op != Op::load) return false;
  return inst.access().space == AddressSpace::scratch || inst.access().space == AddressSpace::flat;
}

class DivergenceAnalysis {
 public:
  DivergenceAnalysis(const Function& fn, const LoopForest& forest, const BlockOrder& order)
      : fn_(fn),
        forest_(forest),
        order_(order),
        waiting_(order.end() + 1),
        is_divergent_join_(order.end() + 1),
        exits_(forest.loops.size()) {
    result_.divergent.resize(fn.insts.size());
    result_.gathers.resize(order.end() + 1);
    result_.first_waiting.resize(order.end() + 1, Uniformity::kNobodyWaits);
    result_.waiting_exits.resize(forest.loops.size());
    for (const BlockId block : order.blocks) {
      for (const BlockId next : fn[block].successors) {
        for_loops_left(block, order.position[next],
                       [&](LoopId loop) { exits_[loop].push_back(order.position[next]); });
      }
    }
  }

  Uniformity run() && {
    for (uint32_t first = 0; first < order_.end();) {
      const LoopId loop = forest_.innermost[order_.blocks[first]];
      const uint32_t last = loop ? order_.latch_position[loop] : first;
      iterate_to_fixed_point(first, last);
      first = last + 1;
    }
    return std::move(result_);
  }

 private:
  /// Divergence that crosses a back edge takes another walk. After this many, the whole loop nest is
  /// taken to diverge, which keeps the time linear. The number is arbitrary.
  static constexpr unsigned kPreciseWalks = 8;
  /// More places than this become crowded. The others have a lane mask each, which costs compile time in
  /// every block that it lives through, and a copy at every join once it is spilled. The bound is tuned: in
  /// wave64 so many masks nearly fill the SGPRs.
  static constexpr size_t kMaxWaiting = 40;

  template <typename Visit>
  void for_loops_left(BlockId from, uint32_t to, Visit visit) const {
    for (LoopId loop = forest_.innermost[from]; loop && to > order_.latch_position[loop];
         loop = forest_.loops[loop].parent) {
      visit(loop);
    }
  }

  void iterate_to_fixed_point(uint32_t first, uint32_t last) {
    for (unsigned walks = 0; walks <= kPreciseWalks; ++walks) {
      again_ = false;
      for (uint32_t position = first; position <= last; ++position) visit(position, walks == kPreciseWalks);
      if (!again_) return;
    }
  }

  void note_gathering(uint32_t position) {
    result_.gathers[position] = std::max<uint8_t>(result_.gathers[position], 1);
  }

  void make_divergent(LoopId loop) {
    Positions& exits = result_.waiting_exits[loop];
    if (!exits.empty() || exits_[loop].empty()) return;
    exits = std::move(exits_[loop]);
    std::ranges::sort(exits);
    exits.erase(std::ranges::unique(exits).begin(), exits.end());
    for (const uint32_t exit : exits) note_gathering(exit);
    again_ = true;
  }

  bool diverges(const Inst& inst) const {
    if (inst.has(Trait::uniform)) return inst.op == Op::read_lane && result_.divergent[inst.operand(1)];
    if (inst.has(Trait::divergent) || reads_private_memory(inst)) return true;
    return std::ranges::any_of(inst.operands(), [&](Value operand) { return result_.divergent[operand]; });
  }

  /// Keeps the places where lanes wait at `position` few. Of the crowd they include only the nearest, which
  /// is all that decides where the wave goes.
  void bound_waiting(uint32_t position, Positions& waiting) {
    crowd_.erase(crowd_.begin(), crowd_.upper_bound(position));
    if (waiting.size() > kMaxWaiting) {
      crowd_.insert(waiting.begin(), waiting.end());
      for (const uint32_t place : waiting) {
        result_.gathers[place] = kGathersCrowd;
        is_divergent_join_[place] = true;
      }
      waiting = Positions();
    }
    if (!crowd_.empty()) insert(waiting, *crowd_.begin());
  }

  void visit(uint32_t position, bool assume_worst) {
    const BlockId block = order_.blocks[position];
    Positions& waiting = waiting_[position];
    if (const LoopId loop = forest_.innermost[block]; forest_.is_header(block)) {
      if (assume_worst) {
        make_divergent(loop);
        is_divergent_join_[position] = true;
      }
      unite(waiting, result_.waiting_exits[loop]);
    }
    bound_waiting(position, waiting);
    result_.first_waiting[position] = waiting.empty() ? Uniformity::kNobodyWaits : waiting.front();
    if (!waiting.empty()) advance(waiting);  // The wave skips the block if no lane has come to it.
    for (const Value value : fn_[block].insts) {
      const Inst& inst = fn_[value];
      if (diverges(inst) || (inst.op == Op::phi && is_divergent_join_[position]))
        result_.divergent[value] = true;
    }
    leave(block, waiting);
  }

  void leave(BlockId block, const Positions& waiting) {
    const uint32_t position = order_.position[block];
    const std::vector<BlockId>& successors = fn_[block].successors;
    const bool splits = successors.size() == 2 && result_.divergent[fn_[block].terminator()];
    after_ = waiting;
    if (successors.empty()) {
      insert(after_, order_.end());
      advance(after_);
    }
    for (const BlockId next : successors) {
      const uint32_t target = order_.position[next];
      if (target <= position) {
        revisit_header(next);
        continue;
      }
      if (std::ranges::binary_search(waiting, target)) is_divergent_join_[target] = true;
      for_loops_left(block, target, [&](LoopId loop) {
        if (splits || (!waiting.empty() && waiting.front() <= order_.latch_position[loop]))
          make_divergent(loop);
      });
      if (!splits) after_ = waiting;
      insert(after_, target);
      if (!splits) advance(after_);
    }
    if (splits) advance(after_);
  }

  void revisit_header(BlockId header) {
    for (const Value phi : phis(fn_, header)) again_ |= !result_.divergent[phi] && diverges(fn_[phi]);
  }

  /// The wave goes to the first of these positions, and lanes go on waiting at the others.
  void advance(std::span<const uint32_t> positions) {
    for (const uint32_t later : positions.subspan(1)) note_gathering(later);
    Positions& next = waiting_[positions.front()];
    if (next.size() <= kMaxWaiting) return unite(next, positions.subspan(1));
    // All these will be crowded. Until then each edge must not cost as much as the whole set.
    for (const uint32_t later : positions.subspan(1)) {
      if (!crowd_.contains(later)) insert(next, later);
    }
  }

  const Function& fn_;
  const LoopForest& forest_;
  const BlockOrder& order_;
  Uniformity result_;
  std::vector<Positions> waiting_;
  std::vector<uint8_t> is_divergent_join_;  // Whether lanes may arrive while others wait.
  IdVector<LoopId, Positions> exits_;
  std::set<uint32_t> crowd_;  // The crowded places that the walk has yet to pass.
  Positions after_;
  bool again_ = false;
};

}  // namespace

Uniformity analyze_uniformity(const Function& fn, const LoopForest& forest, const BlockOrder& order) {
  return DivergenceAnalysis(fn, forest, order).run();
}

}  // namespace lanewise::ir
