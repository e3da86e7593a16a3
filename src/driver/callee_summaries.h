#pragma once

#include <vector>

#include "ir/analysis/call_graph.h"
#include "mir/convention.h"

namespace lanewise {

/// Interprocedural register allocation (Chow, Minimizing Register Usage Penalty at Procedure Calls, 1988):
/// callees are compiled before their callers, which are then told what they clobber.
///
/// Functions are compiled in rounds. A summary is published only between rounds, so what a function is told
/// depends on the call graph alone, and not on the threads. Functions in one cycle of calls share a round,
/// and know only the convention of each other.
/// Costs: linear in the graph.
class CalleeSummaries {
 public:
  CalleeSummaries(const ir::Module& module, const ir::CallGraph& graph);

  size_t round_count() const { return rounds_.size(); }
  /// The functions with bodies of one round, in the module's order.
  std::vector<ir::FunctionId> functions_of(size_t round) const;

  mir::CallContext context_of(ir::FunctionId id) const { return {is_closed_[id] != 0, published_}; }

  /// Notes what a function's finished code does itself. Threads may call it for different functions at once.
  void record(ir::FunctionId id, const mir::Function& fn, uint32_t instructions);
  /// Needs: each function of the round recorded.
  void publish(size_t round);

  /// Only functions jump and save, so for a kernel those events are the most that one of its callees has.
  void add_events_of_callees(ir::FunctionId id, Events& events) const;

 private:
  struct Summary {
    mir::Callee callee;
    uint64_t instructions = 0;  ///< Along the longest chain of calls.
    Events events;              ///< The most in any one function.
  };

  void find_closed_functions();

  const ir::Module& module_;
  const ir::CallGraph& graph_;
  std::vector<std::vector<const ir::CallGraph::Component*>> rounds_;
  IdVector<ir::FunctionId, uint8_t> is_closed_;
  IdVector<ir::FunctionId, Summary> summaries_;
  std::vector<std::optional<mir::Callee>> published_;
};

}  // namespace lanewise
