#pragma once

#include <optional>

#include "ir/analysis/call_graph.h"
#include "ir/analysis/dominators.h"
#include "ir/analysis/uniformity.h"

namespace lanewise::ir {

/// What a function pass returns: which analyses are still true. Sorting the blocks counts as no change,
/// since analyses are only ever computed for blocks that are sorted already.
enum class Preserved : uint8_t {
  nothing,
  cfg,  ///< Instructions may have changed, but no block or edge, nor the order of a block's successors.
  all,  ///< The pass changed nothing.
};

/// The analyses of one function. Each is computed when a pass first asks for it, and kept until a pass fails
/// to preserve it. The blocks must be sorted (`sort_blocks`) before any is asked for. A pass that has changed
/// the control-flow graph may go on reading what it was given, but must ask for nothing more.
class Analyses {
 public:
  explicit Analyses(const Function& fn) : fn_(fn) {}

  const Dominators& dominators();
  /// Whether each cycle has a header that dominates it.
  bool is_reducible();
  /// Its contents mean something only if the function is reducible. It is empty if there is no cycle.
  const LoopForest& loops();
  /// These two need the normal form of legalize/normalize/normal_form.h.
  const BlockOrder& block_order();
  const Uniformity& uniformity();

  bool is_empty() const { return !dominators_ && !loops_; }
  void keep_only(Preserved preserved);

  /// Throws `InternalError` if what is kept differs from a fresh computation.
  void verify() const;

 private:
  const Function& fn_;
  std::optional<Dominators> dominators_;
  std::optional<LoopForest> loops_;
  std::optional<BlockOrder> block_order_;
  std::optional<Uniformity> uniformity_;
};

/// `sort_blocks`, unless a cached analysis shows that they are sorted.
void sort_blocks(Function& fn, const Analyses& analyses);

/// The same cache for the passes that work on the whole module.
class ModuleAnalyses {
 public:
  explicit ModuleAnalyses(const Module& module) : module_(module) {}

  const CallGraph& call_graph() { return call_graph_ ? *call_graph_ : call_graph_.emplace(module_); }

  void clear() { call_graph_.reset(); }
  void verify() const;

 private:
  const Module& module_;
  std::optional<CallGraph> call_graph_;
};

}  // namespace lanewise::ir
