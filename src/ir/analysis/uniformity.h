#pragma once

#include <vector>

#include "ir/analysis/block_order.h"

namespace lanewise::ir {

/// Divergence analysis: which values differ between the lanes of a wave, and where lanes wait to reconverge.
///
/// The wave runs the blocks in `BlockOrder`. Lanes that branch to a later block than the wave does wait
/// there until it comes (Moll and Hack, Partial Control-Flow Linearization, 2018). A phi diverges when lanes
/// can arrive while others already wait. A loop diverges when some lanes can leave it before others; all its
/// exits then count as waiting throughout, which makes their LCSSA phis diverge (temporal divergence).
struct Uniformity {
  static constexpr uint32_t kNobodyWaits = UINT32_MAX;

  IdVector<Value, uint8_t> divergent;
  /// By position, with one more for the end: whether lanes ever wait there.
  std::vector<uint8_t> gathers;
  /// By position: the first later position at which lanes may wait while this block runs.
  std::vector<uint32_t> first_waiting;
  /// For each divergent loop, the positions that its exits lead to; empty for the others.
  IdVector<LoopId, std::vector<uint32_t>> waiting_exits;

  bool operator==(const Uniformity&) const = default;
};

/// Needs: the normal form of legalize/normalize/normal_form.h.
/// Costs: at most nine walks over each outermost loop, the last assuming the worst of it; a block costs
///        its instructions plus the positions where lanes wait.
Uniformity analyze_uniformity(const Function& fn, const LoopForest& forest, const BlockOrder& order);

}  // namespace lanewise::ir
