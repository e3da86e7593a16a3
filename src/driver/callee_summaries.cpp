#include "driver/callee_summaries.h"

#include <algorithm>
#include <ranges>

#include "mir/analysis/register_usage.h"

namespace lanewise {

using ir::FunctionId;

namespace {

constexpr std::array kEventsOfFunctions{Event::tail_jumps, Event::deferred_saves};

}  // namespace

CalleeSummaries::CalleeSummaries(const ir::Module& module, const ir::CallGraph& graph)
    : module_(module),
      graph_(graph),
      is_closed_(graph.size()),
      summaries_(graph.size()),
      published_(graph.size()) {
  IdVector<FunctionId, uint32_t> rounds_needed(graph.size());
  for (const ir::CallGraph::Component& component : graph.components()) {
    uint32_t round = 0;
    for (const FunctionId id : component.members) {
      for (const FunctionId callee : graph.callees(id)) round = std::max(round, rounds_needed[callee]);
    }
    for (const FunctionId id : component.members) rounds_needed[id] = round + 1;
    if (round == rounds_.size()) rounds_.emplace_back();
    rounds_[round].push_back(&component);
  }
  if (module.is_relocatable)
    summaries_[graph.any_target()].callee.clobbers = mir::caller_saved_registers(module.target);
  find_closed_functions();
}

/// A function that keeps to the convention would have to save all that a closed callee clobbers, and could
/// not jump to it. So only kernels and closed functions call closed ones. Their caps may be no lower, as the
/// callee keeps registers for them at the top of its own budget.
void CalleeSummaries::find_closed_functions() {
  std::ranges::fill(is_closed_, true);
  for (const ir::CallGraph::Component& component : graph_.components() | std::views::reverse) {
    for (const FunctionId id : component.members) {
      if (component.recursive || id == graph_.any_target()) is_closed_[id] = false;
      for (const FunctionId callee : graph_.callees(id)) {
        if (callee == graph_.any_target()) continue;
        if (!is_closed_[id] || module_.functions[callee].caps.vgprs > module_.functions[id].caps.vgprs)
          is_closed_[callee] = false;
      }
    }
  }
}

std::vector<FunctionId> CalleeSummaries::functions_of(size_t round) const {
  std::vector<FunctionId> functions;
  for (const ir::CallGraph::Component* component : rounds_[round]) {
    std::ranges::copy_if(component->members, std::back_inserter(functions), [&](FunctionId id) {
      return id != graph_.any_target() && !module_.functions[id].blocks.empty();
    });
  }
  std::ranges::sort(functions);
  return functions;
}

void CalleeSummaries::record(FunctionId id, const mir::Function& fn, uint32_t instructions) {
  if (!fn.frame.returns) return;
  const mir::RegisterUsage usage = mir::count_registers(fn);
  summaries_[id] = {{.clobbers = mir::written_registers(fn).without(fn.frame.saved),
                     .registers = {usage.sgprs, usage.vgprs, usage.agprs}},
                    instructions,
                    fn.events};
  // Only the encoder knows whether a branch needs it.
  summaries_[id].callee.clobbers.add(mir::kLongBranchPair, 2);
}

void CalleeSummaries::publish(size_t round) {
  for (const ir::CallGraph::Component* component : rounds_[round]) {
    Summary whole;
    const auto include = [&](const Summary& summary) {
      mir::include(whole.callee, summary.callee);
      for (const Event event : kEventsOfFunctions)
        whole.events[event] = std::max(whole.events[event], summary.events[event]);
    };
    for (const FunctionId id : component->members) {
      include(summaries_[id]);
      uint64_t below = 0;
      for (const FunctionId callee : graph_.callees(id)) {
        include(summaries_[callee]);
        below = std::max(below, summaries_[callee].instructions);
      }
      whole.instructions = std::max(whole.instructions, summaries_[id].instructions + below);
    }
    whole.callee.is_brief = whole.instructions <= mir::kMostBriefInstructions;
    for (const FunctionId id : component->members) {
      summaries_[id] = whole;
      mir::Callee& callee = published_[id.index].emplace(whole.callee);
      // Nothing is read after it, so its kernels need not move their SGPR slots out of its way.
      if (id != graph_.any_target() && module_.functions[id].runs_last)
        callee.clobbers = mir::caller_saved_registers(module_.target);
    }
  }
}

void CalleeSummaries::add_events_of_callees(FunctionId id, Events& events) const {
  for (const Event event : kEventsOfFunctions) events[event] = summaries_[id].events[event];
}

}  // namespace lanewise
