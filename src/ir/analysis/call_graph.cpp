#include "ir/analysis/call_graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lanewise::ir {

References find_references(const Function& fn) {
  References references;
  const auto names_a_function = [](const Inst& inst) {
    return inst.op == Op::call || inst.op == Op::function_address;
  };
  if (fn.blocks.empty() || std::ranges::none_of(fn.insts, names_a_function)) return references;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      const Inst& inst = fn[value];
      if (inst.op == Op::call) references.calls.push_back(callee_of(fn, inst));
      for (const Value operand : inst.operands().subspan(inst.op == Op::call ? 1 : 0)) {
        if (fn[operand].op == Op::function_address) references.taken.push_back(fn[operand].as<FunctionId>());
      }
    }
  }
  return references;
}

Value final_call(const Function& fn) {
  const auto is_exit = [](const Block& block) { return block.successors.empty(); };
  if (!fn.kernel || std::ranges::count_if(fn.blocks, is_exit) != 1) return {};
  for (const Value value : std::ranges::find_if(fn.blocks, is_exit)->insts | std::views::reverse) {
    const Op op = fn[value].op;
    if (op != Op::ret && op != Op::call_result && op != Op::slot_end) return op == Op::call ? value : Value();
  }
  return {};
}

CallGraph::CallGraph(const Module& module, Indirect indirect) : callees_(module.functions.size() + 1) {
  std::vector<FunctionId>& taken = callees_[any_target()];
  for (const FunctionId id : module.functions.ids()) {
    References references = find_references(module.functions[id]);
    std::ranges::replace(references.calls, FunctionId(), any_target());
    callees_[id] = std::move(references.calls);
    taken.insert(taken.end(), references.taken.begin(), references.taken.end());
    const Function& fn = module.functions[id];
    if (is_exported(fn)) taken.push_back(id);
    if (fn.is_external || (is_exported(fn) && fn.linkage == Linkage::weak))
      callees_[id].push_back(any_target());
  }
  for (const Global& global : module.globals) {
    for (const StoredAddress& address : global.addresses) {
      if (address.function) taken.push_back(address.function);
    }
  }
  std::erase_if(taken,
                [&](FunctionId id) { return indirect == Indirect::ignored || module.functions[id].kernel; });
  std::ranges::sort(taken);
  taken.erase(std::ranges::unique(taken).begin(), taken.end());
  find_components();
}

/// Tarjan (1972), with an explicit stack.
void CallGraph::find_components() {
  constexpr uint32_t kUnvisited = 0;
  constexpr uint32_t kDone = UINT32_MAX;
  struct Visit {
    FunctionId id;
    uint32_t number;  ///< In `open`, from 1.
    uint32_t next_call = 0;
  };
  IdVector<FunctionId, uint32_t> lowest(size(), kUnvisited);
  std::vector<FunctionId> open;
  std::vector<Visit> path;
  const auto enter = [&](FunctionId id) {
    open.push_back(id);
    lowest[id] = open.size();
    path.push_back({id, lowest[id]});
  };
  for (const FunctionId root : callees_.ids()) {
    if (lowest[root] == kUnvisited) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      const std::vector<FunctionId>& callees = callees_[visit.id];
      if (visit.next_call < callees.size()) {
        const FunctionId callee = callees[visit.next_call];
        if (lowest[callee] == kUnvisited) {
          enter(callee);
        } else {
          lowest[visit.id] = std::min(lowest[visit.id], lowest[callee]);
          ++visit.next_call;
        }
        continue;
      }
      if (lowest[visit.id] == visit.number) {
        Component& component = components_.emplace_back();
        component.members.assign(open.begin() + visit.number - 1, open.end());
        component.recursive = component.members.size() > 1 || std::ranges::count(callees, visit.id) != 0;
        open.resize(visit.number - 1);
        for (const FunctionId member : component.members) lowest[member] = kDone;
      }
      path.pop_back();
    }
  }
}

}  // namespace lanewise::ir
