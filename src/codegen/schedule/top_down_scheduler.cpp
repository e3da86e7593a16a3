#include "codegen/schedule/top_down_scheduler.h"

#include <algorithm>
#include <utility>

namespace lanewise::codegen {

void TopDownScheduler::run(const Region& region, const Order& base, bool follow_chains, Order& result) {
  region_ = &region;
  counter_.start(region);
  states_.assign(base.size(), {});
  for (uint32_t rank = 0; rank < base.size(); ++rank) {
    State& state = states_[base[rank]];
    state.rank = rank;
    for (const ItemId use : region.uses(base[rank])) state.waiting += region.items[use].def ? 1 : 0;
  }
  if (follow_chains) weigh_chains();
  for (const NodeId node : base) offer(node);

  result.clear();
  for (size_t front = 0; result.size() < base.size();) {
    if (ranks_.empty()) {
      while (std::exchange(states_[base[front]].queued, true)) ++front;
      result.push_back(base[front]);
    } else {
      result.push_back(base[ranks_.top()]);
      ranks_.pop();
    }
    place(result.back());
  }
}

/// Finds the nodes that start a chain of sole readers which frees more VGPRs than it takes. A value that dies
/// in the region counts 1/n for each of its n readers.
void TopDownScheduler::weigh_chains() {
  // A node must free this share of what it takes itself, or any constant would start a chain. Tuned.
  constexpr float kLeastOwnShare = 0.25;
  for (size_t index = states_.size(); index-- > 0;) {
    const NodeId node(index);
    float ended = 0;
    for (const ItemId use : region_->uses(node)) {
      const Item& item = region_->items[use];
      if (item.is_vgpr && !item.lives_on) ended += 1.0F / item.user_count;
    }
    const auto made = static_cast<float>(region_->nodes[node].kept.vgprs);
    State& state = states_[node];
    state.chain_gain = ended - made;
    if (const std::span<const Item> defs = region_->defs(node);
        !defs.empty() && defs[0].user_count == 1 && !defs[0].lives_on)
      state.chain_gain += std::max(0.0F, states_[region_->users(defs[0])[0]].chain_gain);
    state.starts_chain = made != 0 && state.chain_gain > 0 && ended >= kLeastOwnShare * made;
  }
}

void TopDownScheduler::offer(NodeId node) {
  State& state = states_[node];
  if (state.waiting != 0 || state.queued) return;
  // Loads have been placed by their readers, and what orders memory would only let others up too early.
  const mir::Effects effects = region_->nodes[node].effects;
  if (!effects.is_pure() && !effects.is_store) return;
  if (!state.starts_chain && !counter_.growth(node).fits({})) return;
  state.queued = true;
  ranks_.push(state.rank);
}

void TopDownScheduler::place(NodeId node) {
  counter_.run(node);
  for (const Item& def : region_->defs(node)) {
    for (const NodeId user : region_->users(def)) {
      if (--states_[user].waiting == 0) offer(user);
    }
  }
  // Where only one reader of a value is left, that reader now frees its register, and may qualify.
  for (const ItemId use : region_->uses(node)) {
    const Item& item = region_->items[use];
    if (item.lives_on || counter_.readers_left(use) != 1) continue;
    for (const NodeId user : region_->users(item)) offer(user);
  }
}

}  // namespace lanewise::codegen
