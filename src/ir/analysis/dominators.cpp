#include "ir/analysis/dominators.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/ancestors.h"

namespace lanewise::ir {
namespace {

constexpr uint32_t kUnseen = UINT32_MAX;

/// Vertices are numbered in depth-first pre-order, and refer to each other by those numbers.
struct Vertex {
  BlockId block;
  uint32_t dominator;  // Starts as the parent in the search tree.
  uint32_t ancestor;   // Likewise; shortened by path compression.
  uint32_t semi;
  uint32_t least;  // The lowest `semi` on the path up to `ancestor`.
};

std::vector<Vertex> search(const Function& fn, IdVector<BlockId, uint32_t>& number) {
  std::vector<Vertex> vertices;
  vertices.reserve(fn.blocks.size());
  std::vector<std::pair<BlockId, uint32_t>> stack{{kEntry, 0}};
  while (!stack.empty()) {
    const auto [block, parent] = stack.back();
    stack.pop_back();
    if (number[block] != kUnseen) continue;
    const uint32_t self = number[block] = vertices.size();
    vertices.push_back({block, parent, parent, self, self});
    for (const BlockId successor : fn[block].successors) stack.emplace_back(successor, self);
  }
  return vertices;
}

/// The lowest semidominator on the way from `from` up through the vertices after `current`.
uint32_t least_semi(std::vector<Vertex>& vertices, uint32_t from, uint32_t current,
                    std::vector<uint32_t>& path) {
  if (from <= current) return from;
  for (uint32_t at = from; vertices[at].ancestor > current; at = vertices[at].ancestor) path.push_back(at);
  for (; !path.empty(); path.pop_back()) {
    Vertex& vertex = vertices[path.back()];
    vertex.least = std::min(vertex.least, vertices[vertex.ancestor].least);
    vertex.ancestor = vertices[vertex.ancestor].ancestor;
  }
  return vertices[from].least;
}

}  // namespace

Dominators::Dominators(const Function& fn) : nodes_(fn.blocks.size()) {
  if (fn.blocks.empty()) return;
  IdVector<BlockId, uint32_t> number(fn.blocks.size(), kUnseen);
  std::vector<Vertex> vertices = search(fn, number);

  std::vector<uint32_t> path;
  for (uint32_t i = vertices.size() - 1; i > 0; --i) {
    for (const BlockId predecessor : fn[vertices[i].block].predecessors) {
      if (number[predecessor] == kUnseen) continue;
      vertices[i].semi = std::min(vertices[i].semi, least_semi(vertices, number[predecessor], i, path));
    }
    vertices[i].least = vertices[i].semi;
  }
  Ancestors tree(vertices.size());
  for (uint32_t i = 1; i < vertices.size(); ++i) {
    Vertex& vertex = vertices[i];
    const auto is_below_semi = [&](uint32_t other) { return other > vertex.semi; };
    if (is_below_semi(vertex.dominator))
      vertex.dominator = tree.parent(tree.highest(vertex.dominator, is_below_semi));
    tree.add(i, vertex.dominator);
    nodes_[vertex.block].parent = vertices[vertex.dominator].block;
  }

  // A vertex comes after its dominator, so two sweeps give the subtrees' sizes and their ranges in the
  // pre-order.
  for (uint32_t i = vertices.size(); i-- > 0;) {
    Node& node = nodes_[vertices[i].block];
    ++node.size;
    if (node.parent) nodes_[node.parent].size += node.size;
  }
  std::vector<uint32_t> next_free(vertices.size(), 1);
  for (uint32_t i = 1; i < vertices.size(); ++i) {
    Node& node = nodes_[vertices[i].block];
    node.first = next_free[vertices[i].dominator];
    next_free[vertices[i].dominator] += node.size;
    next_free[i] = node.first + 1;
  }
}

std::vector<BlockId> Dominators::pre_order() const {
  std::vector<BlockId> order(nodes_.empty() ? 0 : nodes_[kEntry].size);
  for (const BlockId block : nodes_.ids()) {
    if (reachable(block)) order[nodes_[block].first] = block;
  }
  return order;
}

}  // namespace lanewise::ir
