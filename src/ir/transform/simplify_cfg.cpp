#include "ir/transform/simplify_cfg.h"

#include <algorithm>
#include <utility>

#include "ir/cfg.h"
#include "ir/transform/dead_code.h"

namespace lanewise::ir {
namespace {

/// Each iteration can expose work for the next. The bound is arbitrary, and keeps the time linear.
constexpr unsigned kMaxIterations = 4;

struct Progress {
  bool changed_cfg = false;
  bool may_fold = false;  ///< Some branch may now have only one target.
};

/// Appends each block to the block that alone jumps to it. The emptied blocks become unreachable.
Progress merge_blocks(Function& fn) {
  bool merged = false;
  IdVector<Value, Value> replacement;
  const auto mapped = [&](Value value) { return replacement[value] ? replacement[value] : value; };
  IdVector<BlockId, BlockId> merged_into(fn.blocks.size());
  for (const BlockId id : fn.blocks.ids()) {
    Block& block = fn[id];
    if (block.predecessors.size() != 1) continue;
    const BlockId from = block.predecessors[0];
    const BlockId head = merged_into[from] ? merged_into[from] : from;
    if (fn[head].successors.size() != 1) continue;
    merged_into[id] = head;
    merged = true;
    fn[head].insts.pop_back();
    for (const Value value : std::exchange(block.insts, {})) {
      if (fn[value].op == Op::phi) {
        replacement.resize(fn.insts.size());
        replacement[value] = mapped(fn[value].operand(0));
      } else {
        fn[value].block = head;
        fn[head].insts.push_back(value);
      }
    }
    fn[head].successors = std::exchange(block.successors, {});
  }

  for (Block& block : fn.blocks) {
    for (BlockId& from : block.predecessors) from = merged_into[from] ? merged_into[from] : from;
    if (replacement.empty()) continue;
    for (const Value value : block.insts) {
      for (Value& operand : fn[value].operands()) operand = mapped(operand);
    }
  }
  return {.changed_cfg = merged, .may_fold = !replacement.empty()};
}

/// Leads edges past blocks that only jump. Those blocks become unreachable.
class EmptyBlockBypasser {
 public:
  explicit EmptyBlockBypasser(Function& fn) : fn_(fn), edge_from_(fn.blocks.size()) {}

  Progress run() {
    for (size_t i = fn_.blocks.size(); i-- > 0;) {
      const BlockId block(i);
      if (std::ranges::any_of(fn_[block].predecessors, [&](BlockId from) { return only_jumps(from); }))
        bypass_into(block);
    }
    return progress_;
  }

 private:
  struct Edge {
    BlockId to;
    uint32_t operand = 0;  // Which of the phis' old operands it carries.
  };

  bool only_jumps(BlockId id) const {
    const Block& block = fn_[id];
    if (id == kEntry || block.insts.size() != 1 || fn_[block.terminator()].op != Op::jump) return false;
    return std::ranges::all_of(block.predecessors, [&](BlockId from) {
      return from < id && fn_[fn_[from].terminator()].op != Op::multiway;
    });
  }

  bool same_operands(std::span<const Value> target_phis, uint32_t left, uint32_t right) const {
    return std::ranges::all_of(target_phis,
                               [&](Value phi) { return fn_[phi].operand(left) == fn_[phi].operand(right); });
  }

  void bypass_into(BlockId target) {
    const std::span<const Value> target_phis = phis(fn_, target);
    std::vector<std::pair<BlockId, uint32_t>> edges;
    const auto add_edge = [&](BlockId from, uint32_t operand) {
      edges.emplace_back(from, operand);
      edge_from_[from] = {target, operand};
    };
    std::vector<BlockId>& predecessors = fn_[target].predecessors;
    for (uint32_t i = 0; i < predecessors.size(); ++i) add_edge(predecessors[i], i);
    predecessors.clear();

    std::vector<uint32_t> sources;
    for (size_t next = 0; next < edges.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const BlockId block = edges[next].first;
      const uint32_t operand = edges[next].second;
      const auto conflicts = [&](BlockId from) {
        return edge_from_[from].to == target &&
               !same_operands(target_phis, edge_from_[from].operand, operand);
      };
      // With its predecessors taken out, the header of an empty endless loop would seem to be such a block.
      if (block == target || !only_jumps(block) || std::ranges::any_of(fn_[block].predecessors, conflicts)) {
        predecessors.push_back(block);
        sources.push_back(operand);
        continue;
      }
      for (const BlockId from : std::exchange(fn_[block].predecessors, {})) {
        progress_.may_fold |= edge_from_[from].to == target;
        std::ranges::replace(fn_[from].successors, block, target);
        add_edge(from, operand);
      }
      fn_[block].successors.clear();
      progress_.changed_cfg = true;
    }

    std::vector<Value> operands(sources.size());
    for (const Value phi : target_phis) {
      std::ranges::transform(sources, operands.begin(), [&](uint32_t i) { return fn_[phi].operand(i); });
      fn_.set_operands(phi, operands);
    }
  }

  Function& fn_;
  IdVector<BlockId, Edge> edge_from_;
  Progress progress_;
};

}  // namespace

BlockId only_target(const Function& fn, BlockId block, const Inst& terminator) {
  const std::vector<BlockId>& successors = fn[block].successors;
  if (successors.empty()) return {};
  if (std::ranges::adjacent_find(successors, std::not_equal_to()) == successors.end()) return successors[0];
  const Value selector = terminator.operand(0);
  if (fn[selector].op == Op::undef) return successors[0];
  if (fn[selector].op != Op::constant) return {};
  if (terminator.op == Op::branch) return successors[fn[selector].bits() != 0 ? 0 : 1];
  for (unsigned i = 1; i < terminator.operand_count; ++i) {
    if (terminator.operand(i) == selector) return successors[i];
  }
  return successors[0];
}

// Each block's predecessors are edited once, however many of them change.
bool fold_branches(Function& fn) {
  IdVector<BlockId, BlockId> kept(fn.blocks.size());
  bool changed = false;
  for (const BlockId block : fn.blocks.ids()) {
    Inst& terminator = fn[fn[block].terminator()];
    if (terminator.op != Op::jump) kept[block] = only_target(fn, block, terminator);
    if (!kept[block]) continue;
    terminator.become(Op::jump);
    terminator.operand_count = 0;
    fn[block].successors = {kept[block]};
    changed = true;
  }
  if (!changed) return false;

  IdVector<BlockId, uint8_t> edge_seen(fn.blocks.size());
  std::vector<uint8_t> dropped;
  for (const BlockId block : fn.blocks.ids()) {
    dropped.clear();
    for (const BlockId from : fn[block].predecessors)
      dropped.push_back(kept[from] && (kept[from] != block || std::exchange(edge_seen[from], true)));
    drop_predecessors(fn, block, dropped);
  }
  return true;
}

Preserved simplify_cfg(const Module& /*module*/, Function& fn, Analyses& analyses) {
  bool changed = false;
  for (unsigned iteration = 1;; ++iteration) {
    if (fold_branches(fn)) {
      changed = true;
      sort_blocks(fn);
    } else if (iteration == 1) {
      sort_blocks(fn, analyses);
    }
    remove_dead_code(fn);
    if (iteration == kMaxIterations || fn.blocks.size() == 1) break;
    const Progress merged = merge_blocks(fn);
    if (merged.changed_cfg) sort_blocks(fn);
    const Progress bypassed = EmptyBlockBypasser(fn).run();
    if (bypassed.changed_cfg) sort_blocks(fn);
    changed |= merged.changed_cfg || bypassed.changed_cfg;
    if (!merged.may_fold && !bypassed.may_fold) break;
  }
  return changed ? Preserved::nothing : Preserved::cfg;
}

}  // namespace lanewise::ir
