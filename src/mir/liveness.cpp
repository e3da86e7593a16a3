#include "mir/liveness.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "support/error.h"

namespace lanewise::mir {
namespace {

class LivenessSolver {
 public:
  explicit LivenessSolver(const Function& fn) : fn_(fn), homes_(fn.values.size()), seen_(fn.blocks.size()) {
    live_.in.resize(fn.blocks.size());
    live_.out.resize(fn.blocks.size());
  }

  Liveness run() && {
    for (const BlockId block : fn_.blocks.ids()) collect_uses(block);
    for (const Value value : homes_.ids()) {
      for (uint32_t next = homes_[value].last_use; next != kEnd; next = uses_[next].previous)
        spread(value, uses_[next]);
    }
    return std::move(live_);
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;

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
  struct Seen {
    Value in;
    Value out;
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
      const std::vector<BlockId>& sources = predecessors_for(fn_[block], fn_.bank(phi->def().value()));
      for (uint32_t i = 0; i < phi->use_count; ++i) {
        if (phi->use(i).is_values()) add_use(phi->use(i).value(), sources[i], true);
      }
    }
    for (const Inst* inst : fn_[block].insts) {
      for (const Operand& use : inst->uses()) {
        for (const Value value : use.values()) {
          if (homes_[value].block != block) add_use(value, block, false);
        }
      }
      for (const Operand& def : inst->defs()) {
        for (const Value value : def.values()) homes_[value].block = block;
      }
    }
  }

  void mark_out(Value value, BlockId block) {
    if (std::exchange(seen_[block].out, value) == value) return;
    live_.out[block].push_back(value);
    pending_.push_back(block);
  }

  void spread(Value value, const Use& use) {
    if (use.at_end) {
      mark_out(value, use.block);
    } else {
      pending_.push_back(use.block);
    }
    while (!pending_.empty()) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      if (block == homes_[value].block || std::exchange(seen_[block].in, value) == value) continue;
      live_.in[block].push_back(value);
      const std::vector<BlockId>& sources = predecessors_for(fn_[block], fn_.bank(value));
      if (sources.empty()) fail_internal("%{} is used where its def does not reach", value.index);
      for (const BlockId source : sources) mark_out(value, source);
    }
  }

  const Function& fn_;
  Liveness live_;
  IdVector<Value, Home> homes_;
  IdVector<BlockId, Seen> seen_;
  std::vector<Use> uses_;
  std::vector<BlockId> pending_;
};

/// The live values at one point of a backward walk through a block.
class PressureTracker {
 public:
  explicit PressureTracker(const Function& fn) : fn_(fn), live_in_(fn.values.size()) {}

  void start_at_end(BlockId block, std::span<const Value> live_out) {
    block_ = block;
    now_ = {};
    for (const Value value : live_out) add(value);
    record();
  }

  void step_back(const Inst& inst) {
    const bool overlaps =
        std::ranges::any_of(inst.defs(), [](const Operand& def) { return def.early_clobber; });
    add_all(inst.defs());
    if (overlaps) add_all(inst.uses());
    record();
    for (const Operand& def : inst.defs()) {
      for (const Value value : def.values()) {
        live_in_[value] = {};
        --count(value);
      }
    }
    add_all(inst.uses());
    record();
  }

  RegisterCount peak() const { return {.sgprs = peak_[0], .vgprs = peak_[1] + peak_[3], .agprs = peak_[2]}; }

 private:
  using ByBank = std::array<uint32_t, static_cast<size_t>(Bank::scc) + 1>;

  uint32_t& count(Value value) { return now_[static_cast<size_t>(fn_.bank(value))]; }

  void add(Value value) {
    if (std::exchange(live_in_[value], block_) != block_) ++count(value);
  }

  void add_all(std::span<const Operand> operands) {
    for (const Operand& operand : operands) {
      for (const Value value : operand.values()) add(value);
    }
  }

  void record() {
    for (size_t i = 0; i < now_.size(); ++i) peak_[i] = std::max(peak_[i], now_[i]);
  }

  const Function& fn_;
  IdVector<Value, BlockId> live_in_;
  BlockId block_;
  ByBank now_{};
  ByBank peak_{};
};

}  // namespace

Liveness compute_liveness(const Function& fn) { return LivenessSolver(fn).run(); }

RegisterCount peak_pressure(const Function& fn, const Liveness& live) {
  PressureTracker tracker(fn);
  for (const BlockId block : fn.blocks.ids()) {
    tracker.start_at_end(block, live.out[block]);
    for (const Inst* inst : fn[block].insts | std::views::reverse) tracker.step_back(*inst);
  }
  return tracker.peak();
}

}  // namespace lanewise::mir
