#include "mir/liveness.h"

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
