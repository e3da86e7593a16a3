#pragma once

#include <queue>

#include "codegen/schedule/top_down_scheduler.h"

namespace lanewise::codegen {

/// Orders a region that needs more registers than `limit` so that it needs fewer, by bottom-up list
/// scheduling, and failing that by `TopDownScheduler`. The input order is kept wherever no rule says
/// otherwise.
/// Costs: O(n log n) in the operands.
class PressureScheduler {
 public:
  /// Null unless the new order is better, and in neither bank further above the limit.
  const Order* run(const Region& region, Registers limit);

  /// What the last region needs, in the order that it was left in.
  Registers peak() const { return best_.peak; }

 private:
  /// Why a ready node should go below its place, the best reason first.
  enum class Reason : uint8_t {
    free,          ///< It opens no more live ranges than it ends.
    ends_scalars,  ///< It ends SGPRs, which are short, and opens VGPRs.
    ends_vectors,  ///< The other way round.
    shares,        ///< Half of what it reads is live already, and ends once all its readers are placed.
    shrinks,       ///< The tree that only it reads starts from fewer registers than it makes.
    count,
  };
  struct State {
    uint32_t waiting = 0;  // Reads of its results by nodes not yet placed.
    Registers growth;      // Of the live registers, if it were placed now.
    int32_t shared = 0;
    Flags<Reason, uint8_t> queued;
    bool placed = false;
  };
  struct Score {
    Registers peak;
    uint64_t excess = 0;  // Over the limit, summed over the nodes.
  };

  Score score(const Order& order);
  bool is_better(const Score& found, Registers ceiling) const;
  void weigh_trees();
  void schedule(bool follow_sharing);
  void offer(NodeId node);
  NodeId take(Reason reason);
  NodeId choose(bool follow_sharing);
  void place(NodeId node);

  const Region* region_ = nullptr;
  Registers limit_;
  bool short_of_vgprs_ = false;
  Score best_;
  Order best_order_;
  Order order_;
  LiveCounter counter_;
  TopDownScheduler top_down_;
  IdVector<NodeId, float> tree_weights_;
  IdVector<NodeId, State> states_;
  IdVector<ItemId, uint8_t> is_live_;
  Registers live_;
  uint32_t unplaced_end_ = 0;
  std::array<std::priority_queue<uint64_t>, static_cast<size_t>(Reason::count)> queues_;
  std::vector<NodeId> touched_;
};

}  // namespace lanewise::codegen
