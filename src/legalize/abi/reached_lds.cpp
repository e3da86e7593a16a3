#include "legalize/abi/reached_lds.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/bits.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

// These bounds are arbitrary. They trade compile time against the LDS that `CommonAddresses` wastes.

/// A function keeps a list of the variables that it reaches if they are no more than this.
constexpr size_t kMaxListed = 8;
/// The walks may take this many steps, and more for each function and each use of a variable.
constexpr size_t kMinSteps = size_t{1} << 20;
constexpr size_t kStepsPerItem = 128;
/// A variable that a walk finds will be sorted, and may take an entry in a table.
constexpr size_t kStepsPerVariable = 16;

void append(LdsVariables& variables, std::span<const GlobalId> more) {
  variables.insert(variables.end(), more.begin(), more.end());
}

std::span<const GlobalId> own(const LdsUses& used, FunctionId id) {
  return id.index < used.size() ? used[id] : std::span<const GlobalId>();
}

/// None for a function that reaches more than `kMaxListed`.
using ShortLists = IdVector<FunctionId, std::optional<LdsVariables>>;

ShortLists list_reached(const CallGraph& graph, const LdsUses& used) {
  ShortLists lists(graph.size(), LdsVariables());
  for (const CallGraph::Component& component : graph.components()) {
    LdsVariables reached;
    bool is_short = true;
    for (const FunctionId id : component.members) {
      append(reached, own(used, id));
      for (const FunctionId callee : graph.callees(id)) {
        const std::optional<LdsVariables>& listed = lists[callee];
        if (listed) append(reached, *listed);
        is_short &= listed.has_value();
      }
    }
    sort_and_unique(reached);
    is_short &= reached.size() <= kMaxListed;
    for (const FunctionId id : component.members)
      lists[id] = is_short ? std::optional(reached) : std::nullopt;
  }
  return lists;
}

/// Joins each function that reaches LDS with its variables and with its callees that do. Variables of
/// different families never meet in one kernel.
class Families {
 public:
  Families(const Module& module, const CallGraph& graph, const LdsUses& used)
      : first_variable_(graph.size()), leaders_(graph.size() + module.globals.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    const ShortLists lists = list_reached(graph, used);
    for (const FunctionId id : lists.ids()) {
      for (const GlobalId variable : own(used, id)) leaders_[of(id)] = of(variable);
      for (const FunctionId callee : graph.callees(id)) {
        if (lists[callee] != LdsVariables()) leaders_[of(id)] = of(callee);
      }
    }
  }

  size_t size() const { return leaders_.size(); }
  uint32_t of(FunctionId id) { return find(id.index); }
  uint32_t of(GlobalId id) { return find(first_variable_ + id.index); }

 private:
  uint32_t find(uint32_t node) {
    while (leaders_[node] != node) node = leaders_[node] = leaders_[leaders_[node]];
    return node;
  }

  uint32_t first_variable_;
  std::vector<uint32_t> leaders_;
};

class CommonLayout {
 public:
  CommonLayout(const Module& module, const CallGraph& graph, const LdsUses& used)
      : module_(module),
        graph_(graph),
        used_(used),
        families_(module, graph, used),
        first_free_(families_.size()),
        ends_(module.globals.size()),
        reaches_(graph.size()) {}

  CommonAddresses run() && {
    keep_placed();
    // Callees come first, so a kernel that reaches only the inner ones pays least.
    for (const CallGraph::Component& component : graph_.components()) place(component.members);
    result_.decisive.resize(used_.size());
    for (const FunctionId id : used_.ids()) {
      if (!is_kernel(id)) continue;
      if (reaches_[id].last) result_.decisive[id].push_back(reaches_[id].last);
      if (reaches_[id].launch_sized) result_.decisive[id].push_back(result_.launch_sized);
      sort_and_unique(result_.decisive[id]);
    }
    return std::move(result_);
  }

 private:
  struct Reach {
    GlobalId last;
    bool launch_sized = false;
  };

  bool is_kernel(FunctionId id) const { return id != graph_.any_target() && module_.functions[id].kernel; }

  void keep_placed() {
    const auto reserve = [&](uint32_t family, uint64_t end) {
      first_free_[family] = std::max(first_free_[family], end);
    };
    for (const GlobalId id : module_.globals.ids()) {
      const Global& global = module_.globals[id];
      if (global.lds_address) reserve(families_.of(id), ends_[id] = *global.lds_address + global.size);
    }
    for (const FunctionId id : used_.ids()) {
      if (const std::optional<Kernel>& kernel = module_.functions[id].kernel)
        reserve(families_.of(id), kernel->reserved_lds_bytes);
    }
  }

  Reach place(GlobalId id) {
    const Global& global = module_.globals[id];
    if (global.size == 0) {
      if (!result_.launch_sized || global.align > module_.globals[result_.launch_sized].align)
        result_.launch_sized = id;
      return {.launch_sized = true};
    }
    if (ends_[id] == 0) {
      uint64_t& first_free = first_free_[families_.of(id)];
      result_.addresses.emplace_back(id, align_up(first_free, lds_alignment(global, kWidestLdsAccess)));
      first_free = ends_[id] = result_.addresses.back().second + global.size;
    }
    return {.last = id};
  }

  void place(std::span<const FunctionId> members) {
    Reach all;
    const auto add = [&](Reach more) {
      if (more.last && (!all.last || ends_[more.last] > ends_[all.last])) all.last = more.last;
      all.launch_sized |= more.launch_sized;
    };
    for (const FunctionId id : members) {
      for (const FunctionId callee : graph_.callees(id)) add(reaches_[callee]);
      if (is_kernel(id)) continue;
      for (const GlobalId variable : own(used_, id)) add(place(variable));
    }
    for (const FunctionId id : members) reaches_[id] = all;
  }

  const Module& module_;
  const CallGraph& graph_;
  const LdsUses& used_;
  Families families_;
  std::vector<uint64_t> first_free_;   // For each family.
  IdVector<GlobalId, uint64_t> ends_;  // 0 until it is placed.
  IdVector<FunctionId, Reach> reaches_;
  CommonAddresses result_;
};

}  // namespace

void sort_and_unique(LdsVariables& variables) {
  std::ranges::sort(variables);
  variables.erase(std::ranges::unique(variables).begin(), variables.end());
}

uint64_t lds_alignment(const Global& variable, uint64_t access_bytes) {
  return std::max<uint64_t>({1, variable.align, std::min(access_bytes, std::bit_floor(variable.size))});
}

std::optional<LdsUses> find_callee_variables(const Module& module, const CallGraph& graph,
                                             const LdsUses& used, bool may_give_up) {
  const ShortLists lists = list_reached(graph, used);
  size_t most_steps = kMinSteps;
  for (const LdsVariables& variables : used) most_steps += kStepsPerItem * (1 + variables.size());
  size_t steps = 0;
  LdsUses found(used.size());
  IdVector<FunctionId, FunctionId> seen_from(graph.size());
  std::vector<FunctionId> work;
  for (const FunctionId kernel : used.ids()) {
    if (!module.functions[kernel].kernel) continue;
    work.assign(graph.callees(kernel).begin(), graph.callees(kernel).end());
    for (; !work.empty(); ++steps) {
      const FunctionId id = work.back();
      work.pop_back();
      if (std::exchange(seen_from[id], kernel) == kernel) continue;
      const std::optional<LdsVariables>& listed = lists[id];
      append(found[kernel], listed ? *listed : own(used, id));
      if (!listed) work.insert(work.end(), graph.callees(id).begin(), graph.callees(id).end());
    }
    steps += kStepsPerVariable * found[kernel].size();
    if (may_give_up && steps > most_steps) return std::nullopt;
    sort_and_unique(found[kernel]);
  }
  return found;
}

std::optional<CommonAddresses> find_common_addresses(const Module& module, const CallGraph& graph,
                                                     const LdsUses& used) {
  if (std::ranges::any_of(module.globals,
                          [](const Global& global) { return global.lds_address && global.size == 0; }))
    return std::nullopt;
  return CommonLayout(module, graph, used).run();
}

}  // namespace lanewise::legalize
