#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise::ir {

/// A tree that grows at its leaves, whose skew-binary jump pointers (Myers, 1983) find an ancestor in
/// logarithmic time. Node 0 is the root.
class Ancestors {
 public:
  explicit Ancestors(size_t size) : nodes_(size) {}

  void add(uint32_t node, uint32_t parent) {
    const Node& near = nodes_[parent];
    const Node& far = nodes_[near.jump];
    const bool doubles = near.depth - far.depth == far.depth - nodes_[far.jump].depth;
    nodes_[node] = {parent, doubles ? far.jump : parent, near.depth + 1};
  }

  uint32_t parent(uint32_t node) const { return nodes_[node].parent; }

  /// The highest ancestor up to which all meet `holds`. `node` counts as meeting it; the root must not, nor
  /// any above one that does not.
  template <typename Holds>
  uint32_t highest(uint32_t node, Holds holds) const {
    while (holds(parent(node))) node = holds(nodes_[node].jump) ? nodes_[node].jump : parent(node);
    return node;
  }

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t jump = 0;
    uint32_t depth = 0;
  };
  std::vector<Node> nodes_;
};

}  // namespace lanewise::ir
