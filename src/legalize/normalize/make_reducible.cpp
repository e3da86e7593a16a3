#include "legalize/normalize/make_reducible.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "ir/cfg.h"
#include "legalize/normalize/demote_values.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// Each level of nesting walks its blocks once more. The bound is arbitrary, and keeps the time linear.
constexpr unsigned kMaxCycleDepth = 12;

using Blocks = std::vector<BlockId>;

/// Finds the strongly connected components of the function, then those of each without its header.
class Reducer {
 public:
  explicit Reducer(Function& fn) : fn_(fn) {}

  void run(unsigned max_depth) {
    std::vector<Blocks> cycles = find_cycles(reverse_post_order(fn_));
    for (unsigned depth = 0; depth < max_depth && !cycles.empty(); ++depth) {
      for (Blocks& cycle : std::exchange(cycles, {})) {
        remove_header(cycle);
        std::ranges::move(find_cycles(cycle), std::back_inserter(cycles));
      }
    }
    if (cycles.empty()) return;
    // Once the new header leads to every join, no definition dominates its uses beyond one.
    Blocks too_deep;
    for (const Blocks& cycle : cycles) too_deep.insert(too_deep.end(), cycle.begin(), cycle.end());
    demote_values_of(fn_, too_deep);
    for (Blocks& cycle : cycles) flatten(std::move(cycle));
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

  bool is_outside(BlockId block) const { return block.index >= marks_.size() || marks_[block] != last_mark_; }

  /// Leaves in `cycle` what may still hold inner cycles.
  void remove_header(Blocks& cycle) {
    mark(cycle);
    Blocks entries;
    for (const BlockId block : cycle) {
      if (std::ranges::any_of(fn_[block].predecessors, [&](BlockId from) { return is_outside(from); }))
        entries.push_back(block);
    }
    if (entries.size() == 1) {
      std::erase(cycle, entries[0]);
    } else {
      add_header(entries);
    }
  }

  /// Turns a nest of cycles into one loop around a multiway, with a case for each join.
  void flatten(Blocks cycle) {
    mark(cycle);
    std::erase_if(cycle, [&](BlockId block) { return fn_[block].predecessors.size() == 1; });
    add_header(cycle);
  }

  /// Leads the edges into `entry` from outside the marked cycle through one new block, and those from inside
  /// through another.
  void gather_edges(BlockId entry) {
    std::vector<uint8_t> chosen;
    for (const BlockId from : fn_[entry].predecessors) chosen.push_back(is_outside(from));
    const bool is_entered = std::ranges::count(chosen, true) != 0;
    if (is_entered) split_predecessors(fn_, entry, chosen);
    chosen.assign(fn_[entry].predecessors.size(), true);
    chosen.back() = !is_entered;
    split_predecessors(fn_, entry, chosen);
  }

  /// Only one entry is meant at a time, so their phis share the header's.
  void add_header(const Blocks& entries) {
    for (const BlockId entry : entries) gather_edges(entry);
    const BlockId header = fn_.blocks.add({});
    std::vector<Value> selectors;
    std::vector<Value> keys{Value()};
    for (size_t i = 0; i < entries.size(); ++i) {
      for (const BlockId from : std::exchange(fn_[entries[i]].predecessors, {})) {
        fn_[from].successors.clear();
        fn_.add_edge(from, header);
        selectors.push_back(fn_.constant(Type::b32, i));
      }
      if (i != 0) keys.push_back(selectors.back());
      fn_.add_edge(header, entries[i]);
    }

    std::map<Type, std::vector<Value>> shared;
    size_t first_edge = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      while (fn_.constant_bits(selectors[first_edge]) != i) ++first_edge;
      std::map<Type, size_t> taken;
      for (const Value phi : phis(fn_, entries[i])) {
        const Type type = fn_[phi].type;
        if (taken[type] == shared[type].size())
          shared[type].push_back(
              append(fn_, header, Op::phi, type, std::vector(selectors.size(), fn_.undef(type))));
        const Value merged = shared[type][taken[type]++];
        std::ranges::copy(fn_[phi].operands(), &fn_[merged].operands()[first_edge]);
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

void add_cycle_headers(Function& fn, unsigned max_depth) { Reducer(fn).run(max_depth); }

Preserved make_reducible(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (analyses.is_reducible()) return Preserved::all;
  add_cycle_headers(fn, kMaxCycleDepth);
  return Preserved::nothing;
}

}  // namespace lanewise::legalize
