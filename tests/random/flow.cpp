#include "flow.h"

#include <algorithm>

namespace lanewise::random {
namespace {

using Exit = Node::Exit;

/// Whether it changed. Predecessors from `known` on are left out.
bool update_dominator(std::vector<Node>& nodes, unsigned index, size_t known) {
  unsigned common = nodes[index].predecessors[0];
  for (const unsigned predecessor : nodes[index].predecessors)
    while (predecessor < known && !dominates(nodes, common, predecessor)) common = nodes[common].dominator;
  const bool changed = common != nodes[index].dominator;
  nodes[index].dominator = common;
  return changed;
}

class FlowMaker {
 public:
  FlowMaker(Dice& dice, unsigned blocks) : dice_(dice), blocks_(blocks), nodes_(blocks) {}

  std::vector<Node> make() {
    for (unsigned index = 0; index < blocks_; ++index) {
      if (index != 0) update_dominator(nodes_, index, index);
      if (index + 1 < blocks_) choose_exit(index);
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (unsigned index = 1; index < nodes_.size(); ++index)
        changed |= update_dominator(nodes_, index, nodes_.size());
    }
    return std::move(nodes_);
  }

 private:
  void link(unsigned from, unsigned to) {
    nodes_[from].successors.push_back(to);
    if (std::ranges::count(nodes_[to].predecessors, from) == 0) nodes_[to].predecessors.push_back(from);
    for (unsigned index = to; index <= from; ++index) ++nodes_[index].loop_depth;
  }

  unsigned ahead(unsigned index) { return std::min(blocks_ - 1, index + 1 + dice_.below(reach_)); }

  unsigned behind(unsigned index) {
    if (dice_.percent(irreducible_)) return index - dice_.below(std::min(index, 2 * reach_));
    while (nodes_[index].dominator != 0 && dice_.percent(65)) index = nodes_[index].dominator;
    return index;
  }

  unsigned dead_end(unsigned from) {
    const unsigned index = nodes_.size();
    nodes_.push_back({.exit = Exit::unreachable, .dominator = from});
    link(from, index);
    if (dice_.percent(50)) {
      nodes_[index].exit = Exit::jump;
      link(index, index);
    }
    return index;
  }

  void choose_exit(unsigned index) {
    const bool next_is_reached = !nodes_[index + 1].predecessors.empty();
    if (next_is_reached && dice_.percent(8)) return;
    const bool loops = index != 0 && dice_.percent(loops_);
    Exit exit = Exit::branch;
    if (dice_.percent(10)) {
      exit = Exit::multiway;
    } else if (!loops && dice_.percent(next_is_reached ? 55 : 15)) {
      exit = dice_.percent(12) ? Exit::never : Exit::jump;
    }
    nodes_[index].exit = exit;
    if (exit == Exit::never) dead_end(index);
    link(index, next_is_reached ? ahead(index) : index + 1);
    const unsigned more = exit == Exit::multiway ? 2 + dice_.skewed(12) : exit == Exit::branch ? 1 : 0;
    for (unsigned i = 1; i <= more; ++i)
      link(index, loops && i == more ? behind(index) : ahead(index + (dice_.percent(90) ? 1 : 0)));
  }

  Dice& dice_;
  unsigned blocks_;
  std::vector<Node> nodes_;
  unsigned reach_ = dice_.among({2, 2, 3, 4, 8});
  unsigned loops_ = dice_.among({0, 15, 30, 50});
  unsigned irreducible_ = dice_.among({0, 0, 30, 100});
};

}  // namespace

std::vector<Node> random_flow(Dice& dice, unsigned blocks) { return FlowMaker(dice, blocks).make(); }

bool dominates(const std::vector<Node>& nodes, unsigned above, unsigned below) {
  while (below > above) below = nodes[below].dominator;
  return below == above;
}

}  // namespace lanewise::random
