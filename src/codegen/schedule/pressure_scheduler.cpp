#include "codegen/schedule/pressure_scheduler.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace lanewise::codegen {
namespace {

/// SGPRs count as short this far below their limit, since a node may open several at once. Tuned.
constexpr int32_t kScalarMargin = 12;
/// A spilled VGPR goes through memory, and a spilled SGPR only through a lane, so it weighs more. Tuned.
constexpr uint64_t kVectorExcessWeight = 4;

}  // namespace

const Order* PressureScheduler::run(const Region& region, Registers limit) {
  region_ = &region;
  limit_ = limit;
  order_.clear();
  for (const NodeId node : region.nodes.ids()) order_.push_back(node);
  best_ = score(order_);
  if (best_.peak.fits(limit)) return nullptr;

  const Registers ceiling = max(best_.peak, limit);
  short_of_vgprs_ = best_.peak.vgprs > limit.vgprs;
  weigh_trees();
  best_order_ = order_;
  bool improved = false;
  // Each attempt is made only while VGPRs are still short.
  const auto is_enough = [&] {
    if (const Score found = score(order_); is_better(found, ceiling)) {
      best_ = found;
      best_order_.swap(order_);
      improved = true;
    }
    return best_.peak.vgprs <= limit.vgprs;
  };
  bool done = false;
  for (const bool follow_sharing : {false, true}) {
    if (done) break;
    schedule(follow_sharing);
    done = is_enough();
  }
  for (const bool follow_chains : {false, true}) {
    if (done) break;
    top_down_.run(region, best_order_, follow_chains, order_);
    done = is_enough();
  }
  return improved ? &best_order_ : nullptr;
}

PressureScheduler::Score PressureScheduler::score(const Order& order) {
  Score result;
  counter_.start(*region_);
  for (const NodeId node : order) {
    const Registers needed = counter_.run(node);
    const Registers excess = max(needed - limit_, {});
    result.peak = max(result.peak, needed);
    result.excess += excess.sgprs + kVectorExcessWeight * excess.vgprs;
  }
  return result;
}

bool PressureScheduler::is_better(const Score& found, Registers ceiling) const {
  const auto rank = [&](const Score& of) {
    return std::tuple(std::max(of.peak.vgprs, limit_.vgprs), of.excess);
  };
  return found.peak.fits(ceiling) && rank(found) < rank(best_);
}

/// Akin to Sethi-Ullman numbers. Take a node together with the tree of nodes that only it reads. Its weight
/// is the registers that this tree reads from outside, in the bank of its results; a value with n readers
/// counts 1/n.
void PressureScheduler::weigh_trees() {
  tree_weights_.assign(region_->nodes.size(), 0);
  for (const NodeId node : region_->nodes.ids()) {
    const bool is_vector = region_->nodes[node].kept.vgprs != 0;
    for (const ItemId use : region_->uses(node)) {
      const Item& item = region_->items[use];
      if (!(is_vector ? item.is_vgpr : item.is_sgpr) || item.lives_on) continue;
      float weight = 1.0F / item.user_count;
      if (item.user_count == 1 && item.def && region_->nodes[item.def].effects.writes.empty()) {
        const Registers made = region_->nodes[item.def].kept;
        weight = std::min(weight, tree_weights_[item.def] / (made.vgprs != 0 ? made.vgprs : made.sgprs));
      }
      tree_weights_[node] += weight;
    }
  }
}

void PressureScheduler::schedule(bool follow_sharing) {
  const Region& region = *region_;
  for (auto& queue : queues_) queue = {};
  is_live_.resize(region.items.size());
  for (const ItemId item : region.items.ids()) is_live_[item] = region.items[item].lives_on;
  states_.assign(region.nodes.size(), {});
  for (const NodeId node : region.nodes.ids()) {
    State& state = states_[node];
    state.growth -= region.nodes[node].kept;
    for (const Item& def : region.defs(node)) state.waiting += def.user_count;
    for (const ItemId use : region.uses(node)) {
      if (!is_live_[use]) state.growth += region.items[use].size();
    }
    offer(node);
  }
  live_ = region.live_out;
  unplaced_end_ = region.nodes.size();
  order_.resize(region.nodes.size());
  for (size_t index = order_.size(); index-- > 0;) place(order_[index] = choose(follow_sharing));
}

/// A node's growth only falls, so a reason that holds once holds until it is placed.
void PressureScheduler::offer(NodeId node) {
  State& state = states_[node];
  if (state.waiting != 0 || state.placed) return;
  const auto queue_for = [&](Reason reason, uint32_t rank = 0) {
    if (rank == 0 && state.queued.has(reason)) return;
    state.queued.set(reason);
    queues_[static_cast<size_t>(reason)].push(uint64_t{rank} << 32 | node.index);
  };
  const Registers made = region_->nodes[node].kept;
  const bool shrinks = tree_weights_[node] < (made.vgprs != 0 ? made.vgprs : made.sgprs);
  if (state.growth.fits({})) return queue_for(Reason::free);
  if (state.growth.sgprs < 0 || (made.vgprs == 0 && shrinks)) queue_for(Reason::ends_scalars);
  if (!short_of_vgprs_ || made.vgprs == 0) return;
  if (state.growth.vgprs <= 0) return queue_for(Reason::ends_vectors);
  if (state.shared >= state.growth.vgprs) queue_for(Reason::shares, UINT32_MAX - state.growth.vgprs);
  if (shrinks) queue_for(Reason::shrinks);
}

NodeId PressureScheduler::take(Reason reason) {
  for (auto& queue = queues_[static_cast<size_t>(reason)]; !queue.empty();) {
    const NodeId node(static_cast<uint32_t>(queue.top()));
    queue.pop();
    if (!states_[node].placed) return node;
  }
  return {};
}

NodeId PressureScheduler::choose(bool follow_sharing) {
  NodeId node = take(Reason::free);
  if (!node && live_.sgprs + kScalarMargin > limit_.sgprs) node = take(Reason::ends_scalars);
  if (!node) node = take(Reason::ends_vectors);
  if (!node && follow_sharing) node = take(Reason::shares);
  if (!node) node = take(Reason::shrinks);
  if (node) return node;
  while (states_[NodeId(unplaced_end_ - 1)].placed) --unplaced_end_;
  return NodeId(unplaced_end_ - 1);
}

void PressureScheduler::place(NodeId node) {
  states_[node].placed = true;
  live_ += states_[node].growth;
  touched_.clear();
  for (const ItemId use : region_->uses(node)) {
    const Item& item = region_->items[use];
    if (item.def && --states_[item.def].waiting == 0) touched_.push_back(item.def);
    if (std::exchange(is_live_[use], true)) continue;
    for (const NodeId user : region_->users(item)) {
      State& state = states_[user];
      state.growth -= item.size();
      state.shared += item.def && item.is_vgpr ? 1 : 0;
      if (state.waiting == 0 && !state.placed) touched_.push_back(user);
    }
  }
  for (const NodeId other : touched_) offer(other);
}

}  // namespace lanewise::codegen
