#include "mir/analysis/liveness.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "mir/walk.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

/// A set of blocks that gives up its last one first.
class LastFirst {
 public:
  explicit LastFirst(size_t blocks) : words_(blocks / 64 + 1), groups_(words_.size() / 64 + 1) {}

  bool empty() const { return count_ == 0; }

  /// The block must not be there yet.
  void push(BlockId block) {
    const uint32_t word = block.index / 64;
    words_[word] |= uint64_t{1} << block.index % 64;
    groups_[word / 64] |= uint64_t{1} << word % 64;
    last_group_ = count_++ == 0 ? word / 64 : std::max(last_group_, word / 64);
  }

  BlockId pop() {
    while (groups_[last_group_] == 0) --last_group_;
    const uint32_t word = 64 * last_group_ + std::bit_width(groups_[last_group_]) - 1;
    const uint32_t bit = std::bit_width(words_[word]) - 1;
    words_[word] ^= uint64_t{1} << bit;
    if (words_[word] == 0) groups_[last_group_] ^= uint64_t{1} << word % 64;
    --count_;
    return BlockId(64 * word + bit);
  }

 private:
  std::vector<uint64_t> words_;
  std::vector<uint64_t> groups_;  ///< A bit for each word that is not zero.
  uint32_t last_group_ = 0;
  uint32_t count_ = 0;
};

class LivenessSolver {
 public:
  explicit LivenessSolver(const Function& fn)
      : fn_(fn), homes_(fn.values.size()), states_(fn.blocks.size()), pending_(fn.blocks.size()) {}

  Liveness run() && {
    for (const BlockId block : fn_.blocks.ids()) collect_uses(block);
    for (const Value value : homes_.ids()) {
      if (homes_[value].last_use != kEnd) crossing_.push_back(value);
    }
    for (uint32_t first = 0; first < crossing_.size(); first += kBatch) solve_batch(first);
    return list_values();
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  /// A bit for each value of a batch.
  using Mask = uint64_t;
  static constexpr uint32_t kBatch = 64;

  /// A use outside the def's block, or by a phi at the end of `block`.
  struct Use {
    BlockId block;
    bool at_end;
    uint32_t previous;
  };
  struct Home {
    BlockId block;
    uint32_t last_use = kEnd;
  };
  struct State {
    Mask defined = 0;
    Mask in = 0;
    Mask out = 0;
    Mask unspread = 0;  ///< What of `in` the predecessors have yet to be told of.
    uint32_t in_count = 0;
    uint32_t out_count = 0;
  };
  struct Found {
    BlockId block;
    uint32_t first;
    Mask in;
    Mask out;
  };

  void add_use(Value value, BlockId block, bool at_end) {
    uint32_t& last = homes_[value].last_use;
    if (last != kEnd && uses_[last].block == block && uses_[last].at_end == at_end) return;
    uses_.push_back({block, at_end, last});
    last = uses_.size() - 1;
  }

  void collect_uses(BlockId block) {
    for (const Inst* phi : fn_[block].phis) {
      homes_[phi->def().value()].block = block;
      const EdgeList& sources = predecessors_for(fn_[block], fn_.bank(phi->def().value()));
      for (uint32_t i = 0; i < phi->use_count; ++i) {
        if (phi->use(i).is_values()) add_use(phi->use(i).value(), sources[i], true);
      }
    }
    for (const Inst* inst : walk(fn_, fn_[block])) {
      for_each_value(inst->uses(), [&](Value value) {
        if (homes_[value].block != block) add_use(value, block, false);
      });
      for_each_value(inst->defs(), [&](Value value) { homes_[value].block = block; });
    }
  }

  State& touch(BlockId block) {
    State& state = states_[block];
    if ((state.defined | state.in | state.out) == 0) touched_.push_back(block);
    return state;
  }

  void mark_in(Mask values, BlockId block) {
    values &= ~(states_[block].defined | states_[block].in);
    if (values == 0) return;
    State& state = touch(block);
    if (state.unspread == 0) pending_.push(block);
    state.in |= values;
    state.unspread |= values;
  }

  void mark_out(Mask values, BlockId block) {
    touch(block).out |= values;
    mark_in(values, block);
  }

  void spread(uint32_t first, Mask values, const EdgeList& sources) {
    if (values == 0) return;
    if (sources.empty())
      fail_internal("%{} is used where its def does not reach",
                    crossing_[first + std::countr_zero(values)].index);
    for (const BlockId source : sources) mark_out(values, source);
  }

  void solve_batch(uint32_t first) {
    Mask on_lanes = 0;
    for (uint32_t i = 0; i < std::min<size_t>(kBatch, crossing_.size() - first); ++i) {
      const Value value = crossing_[first + i];
      const Mask bit = Mask{1} << i;
      if (lives_on_lane_graph(fn_.bank(value))) on_lanes |= bit;
      if (homes_[value].block) touch(homes_[value].block).defined |= bit;
      for (uint32_t next = homes_[value].last_use; next != kEnd; next = uses_[next].previous)
        uses_[next].at_end ? mark_out(bit, uses_[next].block) : mark_in(bit, uses_[next].block);
    }
    while (!pending_.empty()) {
      const BlockId block = pending_.pop();
      const Mask values = std::exchange(states_[block].unspread, 0);
      spread(first, values & on_lanes, fn_[block].lane_predecessors);
      spread(first, values & ~on_lanes, fn_[block].wave_predecessors);
    }
    for (const BlockId block : touched_) {
      State& state = states_[block];
      found_.push_back({block, first, state.in, state.out});
      state = {.in_count = state.in_count + std::popcount(state.in),
               .out_count = state.out_count + std::popcount(state.out)};
    }
    touched_.clear();
  }

  Liveness list_values() {
    Liveness live;
    live.in.resize(fn_.blocks.size());
    live.out.resize(fn_.blocks.size());
    IdVector<BlockId, std::pair<Value*, Value*>> ends(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      const State& state = states_[block];
      ends[block] = {live.lists.reserve<Value>(state.in_count), live.lists.reserve<Value>(state.out_count)};
      live.in[block] = {ends[block].first, state.in_count};
      live.out[block] = {ends[block].second, state.out_count};
    }
    const auto append = [&](Value* next, uint32_t first, Mask values) {
      const Value* batch = &crossing_[first];
      for (; values != 0; values &= values - 1) std::construct_at(next++, batch[std::countr_zero(values)]);
      return next;
    };
    for (const Found& found : found_) {
      auto& [in, out] = ends[found.block];
      in = append(in, found.first, found.in);
      out = append(out, found.first, found.out);
    }
    return live;
  }

  const Function& fn_;
  IdVector<Value, Home> homes_;
  std::vector<Use> uses_;
  std::vector<Value> crossing_;  ///< The values that leave their blocks.
  IdVector<BlockId, State> states_;
  std::vector<BlockId> touched_;
  /// The last block goes first, so that a batch's values mostly travel together.
  LastFirst pending_;
  std::vector<Found> found_;
};

}  // namespace

Liveness compute_liveness(const Function& fn) { return LivenessSolver(fn).run(); }

Links::Links(const Function& fn, Bank bank) : links_(fn.blocks.size()) {
  for (const BlockId block : fn.blocks.ids()) {
    uint32_t index = 0;
    for (const BlockId source : predecessors_for(fn[block], bank)) {
      links_[source][links_[source][0].target ? 1 : 0] = {block, index++};
    }
  }
}

}  // namespace lanewise::mir
