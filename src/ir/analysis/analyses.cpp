#include "ir/analysis/analyses.h"

#include <algorithm>
#include <string_view>

#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::ir {
namespace {

void require_current(bool is_current, std::string_view analysis) {
  if (!is_current) fail_internal("the cached {} is out of date", analysis);
}

/// A pass may have made values that it did not use, so the tables may differ in length.
bool agree(const Function& fn, Uniformity kept, const Uniformity& fresh) {
  kept.divergent.resize(fn.insts.size());
  return kept == fresh;
}

}  // namespace

const Dominators& Analyses::dominators() { return dominators_ ? *dominators_ : dominators_.emplace(fn_); }

bool Analyses::is_reducible() {
  for (const BlockId block : fn_.blocks.ids()) {
    for (const BlockId to : fn_[block].successors) {
      if (to <= block && !dominators().dominates(to, block)) return false;
    }
  }
  return true;
}

const LoopForest& Analyses::loops() { return loops_ ? *loops_ : loops_.emplace(find_loops(fn_)); }

const BlockOrder& Analyses::block_order() {
  return block_order_ ? *block_order_ : block_order_.emplace(order_blocks(fn_, loops(), dominators()));
}

const Uniformity& Analyses::uniformity() {
  return uniformity_ ? *uniformity_ : uniformity_.emplace(analyze_uniformity(fn_, loops(), block_order()));
}

void Analyses::keep_only(Preserved preserved) {
  if (preserved == Preserved::all) return;
  uniformity_.reset();
  if (preserved == Preserved::cfg) return;
  dominators_.reset();
  loops_.reset();
  block_order_.reset();
}

void Analyses::verify() const {
  if (is_empty()) return;
  const std::vector<BlockId> order = reverse_post_order(fn_);
  if (order.size() != fn_.blocks.size() || !std::ranges::is_sorted(order))
    fail_internal("analyses are cached for blocks that are not sorted");
  Analyses fresh(fn_);
  require_current(!dominators_ || *dominators_ == fresh.dominators(), "dominator tree");
  require_current(!loops_ || *loops_ == fresh.loops(), "loop forest");
  require_current(!block_order_ || *block_order_ == fresh.block_order(), "block order");
  require_current(!uniformity_ || agree(fn_, *uniformity_, fresh.uniformity()), "uniformity");
}

void sort_blocks(Function& fn, const Analyses& analyses) {
  if (analyses.is_empty()) sort_blocks(fn);
}

void ModuleAnalyses::verify() const {
  require_current(!call_graph_ || *call_graph_ == CallGraph(module_), "call graph");
}

}  // namespace lanewise::ir
