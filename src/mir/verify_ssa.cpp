
#include "mir/verify_parts.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

using Edges = EdgeList Block::*;

/// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", on blocks numbered in postorder.
/// The verifier keeps its own, so that it shares no reasoning with the passes.
class Dominance {
 public:
  Dominance(const Function& fn, Edges successors, Edges predecessors)
      : number_(fn.blocks.size(), kUnreached) {
    number_blocks(fn, successors);
    find_parents(fn, predecessors);
    number_tree();
  }

  /// A block that the graph does not reach is dominated by itself alone.
  bool dominates(BlockId above, BlockId below) const {
    const uint32_t top = number_[above];
    const uint32_t bottom = number_[below];
    if (top == kUnreached || bottom == kUnreached) return above == below;
    return entry_[bottom] - entry_[top] < size_[top];
  }

 private:
  static constexpr uint32_t kUnreached = UINT32_MAX;

  void number_blocks(const Function& fn, Edges successors) {
    std::vector<std::pair<BlockId, size_t>> path{{BlockId(0), 0}};
    number_[BlockId(0)] = 0;
    while (!path.empty()) {
      auto& [block, next] = path.back();
      if (next == (fn[block].*successors).size()) {
        number_[block] = postorder_.size();
        postorder_.push_back(block);
        path.pop_back();
      } else if (const BlockId child = (fn[block].*successors)[next++]; number_[child] == kUnreached) {
        number_[child] = 0;
        path.emplace_back(child, 0);
      }
    }
  }

  uint32_t common_ancestor(uint32_t left, uint32_t right) const {
    while (left != right) {
      uint32_t& lower = left < right ? left : right;
      lower = parent_[lower];
    }
    return left;
  }

  void find_parents(const Function& fn, Edges predecessors) {
    const uint32_t root = postorder_.size() - 1;
    parent_.assign(root + 1, kUnreached);
    parent_[root] = root;
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t node = root; node-- > 0;) {
        uint32_t parent = kUnreached;
        for (const BlockId predecessor : fn[postorder_[node]].*predecessors) {
          const uint32_t other = number_[predecessor];
          if (other == kUnreached || parent_[other] == kUnreached) continue;
          parent = parent == kUnreached ? other : common_ancestor(parent, other);
        }
        changed |= parent != parent_[node];
        parent_[node] = parent;
      }
    }
  }

  /// Gives each subtree a range of consecutive numbers.
  void number_tree() {
    const uint32_t root = postorder_.size() - 1;
    size_.assign(root + 1, 1);
    entry_.assign(root + 1, 0);
    for (uint32_t node = 0; node < root; ++node) size_[parent_[node]] += size_[node];
    std::vector<uint32_t> taken(root + 1, 1);
    for (uint32_t node = root; node-- > 0;) {
      entry_[node] = entry_[parent_[node]] + taken[parent_[node]];
      taken[parent_[node]] += size_[node];
    }
  }

  IdVector<BlockId, uint32_t> number_;
  std::vector<BlockId> postorder_;
  std::vector<uint32_t> parent_;
  std::vector<uint32_t> entry_;
  std::vector<uint32_t> size_;
};

/// A place in the code: positions count instructions from the function's start.
struct Point {
  BlockId block;
  uint32_t position = UINT32_MAX;
};

IdVector<Value, Point> find_defs(const Function& fn) {
  IdVector<Value, Point> defs(fn.values.size());
  uint32_t position = 0;
  for_each_site(fn, [&](const Site& site) {
    for (const Operand& def : site.inst->defs()) {
      for (const Value value : def.values()) {
        if (defs[value].block) site.reject(format_text("value {} is defined twice", value.index));
        defs[value] = {site.block, position};
      }
    }
    ++position;
  });
  return defs;
}

}  // namespace

void verify_ssa(const Function& fn) {
  const IdVector<Value, Point> defs = find_defs(fn);
  const Dominance wave(fn, &Block::wave_successors, &Block::wave_predecessors);
  const Dominance lane(fn, &Block::lane_successors, &Block::lane_predecessors);
  const auto verify_use = [&](const Site& site, Value value, Point use) {
    const Point def = defs[value];
    if (!def.block) site.reject(format_text("value {} has no def", value.index));
    const bool on_lanes = lives_on_lane_graph(fn.bank(value));
    const bool dominates = def.block == use.block ? def.position < use.position
                                                  : (on_lanes ? lane : wave).dominates(def.block, use.block);
    if (dominates) return;
    site.reject(format_text("the def of value {} in b{} does not dominate this use on the {} graph",
                            value.index, def.block.index, on_lanes ? "lane" : "wave"));
  };
  uint32_t position = 0;
  for_each_site(fn, [&](const Site& site) {
    const Inst& inst = *site.inst;
    for (unsigned index = 0; index < inst.use_count; ++index) {
      const Point use = inst.pseudo == Pseudo::phi ? Point{phi_sources(fn, site.block, inst)[index]}
                                                   : Point{site.block, position};
      for (const Value value : inst.use(index).values()) verify_use(site, value, use);
    }
    ++position;
  });
}

}  // namespace lanewise::mir
