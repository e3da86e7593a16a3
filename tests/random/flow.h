#pragma once

#include <vector>

#include "dice.h"

namespace lanewise::random {

/// A block of a random control-flow graph. Each is reached by edges that go to higher numbers.
struct Node {
  enum class Exit : uint8_t {
    ret,
    jump,
    branch,
    multiway,
    never,  ///< A branch whose first successor is never taken.
    unreachable,
  };

  Exit exit = Exit::ret;
  /// Only the last of a branch or a switch may lead back, to a number that is no higher.
  std::vector<unsigned> successors;
  std::vector<unsigned> predecessors;  ///< Each once.
  unsigned dominator = 0;
  unsigned loop_depth = 0;  ///< The back edges that span it.
};

std::vector<Node> random_flow(Dice& dice, unsigned blocks);
bool dominates(const std::vector<Node>& nodes, unsigned above, unsigned below);

}  // namespace lanewise::random
