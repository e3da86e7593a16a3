#include "opt/make_reducible.h"

#include <algorithm>
#include <utility>

#include "ir/cfg.h"
#include "ir/dominators.h"

namespace lanewise::opt {
namespace {

using namespace ir;

using Blocks = std::vector<BlockId>;

/// Finds the strongly connected components of the function, then those of each without its header.
class Reducer {
 public:
  explicit Reducer(Function& fn) : fn_(fn) {}

  void run() {
    std::vector<Blocks> regions{reverse_post_order(fn_)};
    while (!regions.empty()) {
      const Blocks region = std::move(regions.back());
      regions.pop_back();
      for (Blocks& cycle : find_cycles(region)) {
        remove_header(cycle);
        regions.push_back(std::move(cycle));
      }
    }
  }

 private:
  /// Gives the blocks a mark that no others have.
  uint32_t mark(const Blocks& blocks) {
    marks_.resize(fn_.blocks.size());
    ++last_mark_;
    for (const BlockId block : blocks) marks_[block] = last_mark_;
    return last_mark_;
  }

  /// Unmarks a block that has this mark.
  bool claim(BlockId block, uint32_t wanted) {
    if (marks_[block] != wanted) return false;
    marks_[block] = 0;
    return true;
  }

  Blocks post_order(const Blocks& region) {
    const uint32_t inside = mark(region);
    Blocks order;
    std::vector<std::pair<BlockId, size_t>> stack;
    for (const BlockId root : region) {
      if (claim(root, inside)) stack.emplace_back(root, 0);
      while (!stack.empty()) {
        auto& [block, next] = stack.back();
        if (next == fn_[block].successors.size()) {
          order.push_back(block);
          stack.pop_back();
        } else if (const BlockId successor = fn_[block].successors[next++]; claim(successor, inside)) {
          stack.emplace_back(successor, 0);
        }
      }
    }
    return order;
  }

  /// Kosaraju's method. A cycle of one block has one entry, and is left out.
  std::vector<Blocks> find_cycles(const Blocks& region) {
    Blocks order = post_order(region);
    std::ranges::reverse(order);
    const uint32_t inside = mark(region);
    std::vector<Blocks> cycles;
    for (const BlockId root : order) {
      if (!claim(root, inside)) continue;
      Blocks cycle{root};
      for (size_t i = 0; i < cycle.size(); ++i) {
        for (const BlockId from : fn_[cycle[i]].predecessors) {
          if (claim(from, inside)) cycle.push_back(from);
        }
      }
      if (cycle.size() > 1) cycles.push_back(std::move(cycle));
    }
    return cycles;
  }

  /// Leaves in `cycle` what may still hold inner cycles.
  void remove_header(Blocks& cycle) {
    const uint32_t inside = mark(cycle);
    const auto is_outside = [&](BlockId block) {
      return block.index >= marks_.size() || marks_[block] != inside;
    };
    Blocks entries;
    for (const BlockId block : cycle) {
      if (std::ranges::any_of(fn_[block].predecessors, is_outside)) entries.push_back(block);
    }
    if (entries.size() == 1) {
      std::erase(cycle, entries[0]);
      return;
    }
    // Two blocks before each entry gather its edges from outside and from inside.
    for (const BlockId entry : entries) {
      std::vector<uint8_t> chosen;
      for (const BlockId from : fn_[entry].predecessors) chosen.push_back(is_outside(from));
      split_predecessors(fn_, entry, chosen);
      chosen.assign(fn_[entry].predecessors.size(), true);
      chosen.back() = false;
      split_predecessors(fn_, entry, chosen);
    }
    add_header(entries);
  }

  /// Each entry must have two predecessors that only jump to it.
  void add_header(const Blocks& entries) {
    const BlockId header = fn_.blocks.add({});
    std::vector<Value> selectors;
    std::vector<Value> keys{Value()};
    std::vector<Value> incoming;
    for (size_t i = 0; i < entries.size(); ++i) {
      for (const BlockId from : std::exchange(fn_[entries[i]].predecessors, {})) {
        fn_[from].successors.clear();
        fn_.add_edge(from, header);
        selectors.push_back(fn_.constant(Type::b32, i));
      }
      if (i != 0) keys.push_back(selectors.back());
      fn_.add_edge(header, entries[i]);
      for (const Value phi : phis(fn_, entries[i])) {
        incoming.assign(2 * entries.size(), fn_.undef(fn_[phi].type));
        std::ranges::copy(fn_[phi].operands(), &incoming[2 * i]);
        const Value merged = append(fn_, header, Op::phi, fn_[phi].type, incoming);
        fn_.set_operands(phi, {&merged, 1});
      }
    }
    keys[0] = append(fn_, header, Op::phi, Type::b32, selectors);
    append(fn_, header, Op::multiway, Type::none, keys);
  }

  Function& fn_;
  IdVector<BlockId, uint32_t> marks_;
  uint32_t last_mark_ = 0;
};

}  // namespace

bool is_reducible(const Function& fn) {
  const Dominators dominators(fn);
  for (const BlockId block : fn.blocks.ids()) {
    for (const BlockId to : fn[block].successors) {
      if (to <= block && !dominators.dominates(to, block)) return false;
    }
  }
  return true;
}

void make_reducible(Function& fn) { Reducer(fn).run(); }

}  // namespace lanewise::opt
