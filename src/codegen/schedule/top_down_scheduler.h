#pragma once

#include <queue>

#include "codegen/schedule/region.h"

namespace lanewise::codegen {

/// Lowers pressure by top-down list scheduling: a node goes up as soon as it is ready if that ends
/// as many live ranges as it starts.
/// Costs: O(n log n) in the operands.
class TopDownScheduler {
 public:
  /// With `follow_chains`, a node also goes up if the chain of sole readers below it would repay it.
  void run(const Region& region, const Order& base, bool follow_chains, Order& result);

 private:
  struct State {
    uint32_t rank = 0;  // In the base order.
    uint32_t waiting = 0;
    float chain_gain = 0;
    bool starts_chain = false;
    bool queued = false;
  };

  void weigh_chains();
  void offer(NodeId node);
  void place(NodeId node);

  const Region* region_ = nullptr;
  LiveCounter counter_;
  IdVector<NodeId, State> states_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ranks_;
};

}  // namespace lanewise::codegen
