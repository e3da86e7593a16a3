#pragma once

// The scalar state that a wave carries for the blocks that lanes have branched to, and its SSA form.

#include <vector>

#include "mir/function.h"

namespace lanewise::codegen {

/// What is known of the lanes that have branched to one block.
struct Waiting {
  uint32_t position = 0;
  /// One register each: first the mask of those lanes, then what the block's scalar and b1 phis are to be.
  /// Never changed in place, so states share them.
  std::span<const mir::Operand> scalars;
};

/// Sorted by position.
using WaitingState = std::vector<Waiting>;

const Waiting* find_waiting(const WaitingState& state, uint32_t position);
void set_waiting(WaitingState& state, const Waiting& entry);

/// Merges the scalars of one block as several edges into `block` have them, with phis where they differ.
std::span<const mir::Operand> join_scalars(mir::Function& fn, mir::BlockId block,
                                           std::span<const std::span<const mir::Operand>> edges,
                                           Arena& arena);

/// The positions that have an entry in any of the states.
std::vector<uint32_t> waiting_positions(std::span<const WaitingState> states);

/// Joins the states on the wave's edges into `block`, in the order of its predecessors, and makes a phi
/// for each scalar that differs. Where an edge has no entry, `no_lanes(position)` stands for it.
template <typename Nobody>
WaitingState join_states(mir::Function& fn, mir::BlockId block, std::span<WaitingState> states, Arena& arena,
                         Nobody no_lanes) {
  if (states.size() == 1) return std::move(states[0]);
  WaitingState joined;
  std::vector<std::span<const mir::Operand>> edges(states.size());
  for (const uint32_t position : waiting_positions(states)) {
    for (size_t i = 0; i < states.size(); ++i) {
      const Waiting* entry = find_waiting(states[i], position);
      edges[i] = entry != nullptr ? entry->scalars : no_lanes(position);
    }
    joined.push_back({position, join_scalars(fn, block, edges, arena)});
  }
  return joined;
}

}  // namespace lanewise::codegen
