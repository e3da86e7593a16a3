#include "legalize/abi/lay_out_kernels.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <tuple>

#include "ir/rewrite.h"
#include "legalize/abi/find_flat_scratch.h"
#include "legalize/abi/reached_lds.h"
#include "support/bits.h"
#include "support/causes.h"
#include "support/error.h"
#include "target/model/hidden_arguments.h"
#include "target/occupancy.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

using Offsets = IdVector<GlobalId, uint64_t>;

bool is_local_address(const Module& module, const Inst& inst) {
  return inst.op == Op::global_address && module.globals[inst.as<GlobalId>()].space == AddressSpace::local;
}

/// Assigns offsets from `start`, and gives their end.
uint64_t assign_offsets(const Module& module, std::vector<GlobalId> variables, uint64_t start,
                        uint64_t access_bytes, Offsets& offsets) {
  const auto alignment = [&](GlobalId id) { return lds_alignment(module.globals[id], access_bytes); };
  // Descending alignment wastes least, and puts the strictest launch-sized variable before the others.
  std::ranges::sort(variables, {}, [&](GlobalId id) {
    return std::tuple(module.globals[id].size == 0, ~alignment(id), id);
  });
  uint64_t end = start;
  for (const GlobalId id : variables) {
    offsets[id] = align_up(end, alignment(id));
    end = offsets[id] + module.globals[id].size;
  }
  return end;
}

/// Takes the variables that the input has placed out of the list, and gives the end of what they and
/// `amdgpu-lds-size` take. One that the launch sizes must stay last, so it lowers `limit`.
uint64_t keep_placed(const Module& module, const Kernel& kernel, std::vector<GlobalId>& variables,
                     uint64_t& limit, Offsets& offsets) {
  uint64_t end = kernel.reserved_lds_bytes;
  std::erase_if(variables, [&](GlobalId id) {
    const Global& global = module.globals[id];
    if (!global.lds_address) return false;
    offsets[id] = *global.lds_address;
    end = std::max(end, offsets[id] + global.size);
    if (global.size == 0) limit = std::min(limit, offsets[id]);
    return true;
  });
  return end;
}

struct LdsSize {
  uint64_t bytes;
  uint64_t limit;  ///< That the input sets.

  bool fits(const Module& module) const {
    return bytes <= std::min<uint64_t>(limit, module.target.processor->max_group_lds_bytes);
  }
};

LdsSize place_variables(const Module& module, const Kernel& kernel, LdsVariables variables,
                        Offsets& offsets) {
  LdsSize size{.limit = kernel.max_lds_bytes};
  const uint64_t start = keep_placed(module, kernel, variables, size.limit, offsets);
  size.bytes = assign_offsets(module, variables, start, kWidestLdsAccess, offsets);
  if (!size.fits(module)) size.bytes = assign_offsets(module, variables, start, 1, offsets);
  return size;
}

void lay_out_lds(const Module& module, Kernel& kernel, const LdsVariables& variables, Offsets& offsets) {
  kernel.has_dynamic_lds =
      std::ranges::any_of(variables, [&](GlobalId id) { return module.globals[id].size == 0; });
  const Processor& processor = *module.target.processor;
  const auto [bytes, limit] = place_variables(module, kernel, variables, offsets);
  if (bytes > processor.max_group_lds_bytes)
    fail("its local variables take {} bytes, but {} has {} for a work-group", bytes, processor.name,
         processor.max_group_lds_bytes);
  if (bytes > limit)
    fail("its local variables take {} bytes, but amdgpu-lds-size or !absolute_symbol ends them at {}", bytes,
         limit);
  kernel.lds_bytes = bytes;
}

/// The waves of a split work-group have no LDS in common. Splitting is only permitted, so LDS prevents it.
void keep_lds_users_whole(Kernel& kernel) {
  const bool takes_lds =
      std::ranges::count(kernel.signature.arguments, "local", &KernelArgument::address_space) != 0;
  if (takes_lds || kernel.has_dynamic_lds || kernel.lds_bytes != 0)
    kernel.signature.placement.set(Mode::tg_split, false);
}

/// Those without an id follow those that the input has numbered.
void number_kernels(Module& module) {
  uint32_t first_free = 0;
  for (const Function& fn : module.functions) {
    if (fn.kernel && fn.kernel->id) first_free = std::max(first_free, *fn.kernel->id + 1);
  }
  for (const FunctionId id : module.functions.ids()) {
    std::optional<Kernel>& kernel = module.functions[id].kernel;
    if (kernel && !kernel->id) kernel->id = first_free + id.index;
  }
}

/// Gives each function the most waves that a kernel which reaches it needs.
void inherit_waves(Module& module, const CallGraph& graph) {
  IdVector<FunctionId, uint32_t> waves(graph.size());
  for (const FunctionId id : module.functions.ids()) {
    const Function& fn = module.functions[id];
    if (fn.kernel)
      waves[id] =
          std::max(waves_to_launch(with_modes(module.target, fn.modes), fn.kernel->signature.max_group_size),
                   fn.kernel->min_waves);
  }
  for (const CallGraph::Component& component : graph.components() | std::views::reverse) {
    uint32_t most = 0;
    for (const FunctionId id : component.members) most = std::max(most, waves[id]);
    for (const FunctionId id : component.members) {
      for (const FunctionId callee : graph.callees(id)) waves[callee] = std::max(waves[callee], most);
      if (id == graph.any_target() || module.functions[id].kernel) continue;
      module.functions[id].waves_of_callers = std::max(module.functions[id].waves_of_callers, most);
    }
  }
}

/// A kernel's own code is not looked at, as the optimiser may yet remove the need.
void find_flat_scratch_in_callees(Module& module, const CallGraph& graph) {
  IdVector<FunctionId, uint8_t> exposes(graph.size());
  for (const CallGraph::Component& component : graph.components()) {
    const bool any = std::ranges::any_of(component.members, [&](FunctionId id) {
      return std::ranges::any_of(graph.callees(id), [&](FunctionId callee) { return exposes[callee]; }) ||
             (id != graph.any_target() && !module.functions[id].kernel &&
              exposes_scratch(module.functions[id]));
    });
    for (const FunctionId id : component.members) exposes[id] = any;
  }
  for (const FunctionId id : module.functions.ids()) {
    if (std::optional<Kernel>& kernel = module.functions[id].kernel) kernel->flat_scratch |= exposes[id] != 0;
  }
}

/// A kernel's id, and a variable's address in that kernel.
using Addresses = std::vector<std::pair<uint32_t, uint32_t>>;

/// One array for all variables. Each has a row with an entry for the id of each kernel that uses it, and the
/// rows fill each other's gaps (row displacement; Tarjan and Yao, 1979).
class AddressTable {
 public:
  /// Takes sorted addresses, and gives the row's start.
  size_t add_row(const Addresses& row) {
    constexpr size_t kMaxTries = 64;  // An arbitrary bound, which trades time for the table's size.
    const size_t first_id = row.front().first;
    const auto start_for = [&](size_t first_entry) { return std::max(first_entry, first_id) - first_id; };
    const auto is_free = [&](size_t start) {
      return std::ranges::none_of(row, [&](auto entry) {
        return start + entry.first < taken_.size() && taken_[start + entry.first];
      });
    };
    const auto tries = std::views::iota(start_for(next_), start_for(next_) + kMaxTries);
    const auto found = std::ranges::find_if(tries, is_free);
    const size_t start = found != tries.end() ? *found : start_for(taken_.size());
    next_ = found != tries.end() ? start + first_id + 1 : next_ + kMaxTries;
    taken_.resize(std::max(taken_.size(), start + row.back().first + 1));
    bytes.resize(4 * taken_.size());
    for (const auto& [kernel, address] : row) {
      taken_[start + kernel] = true;
      std::memcpy(&bytes[4 * (start + kernel)], &address, 4);
    }
    return start;
  }

  std::vector<uint8_t> bytes;

 private:
  std::vector<uint8_t> taken_;
  size_t next_ = 0;  // Where the search for a row's first entry begins.
};

class Layout {
 public:
  explicit Layout(Module& module)
      : module_(module),
        used_(module.functions.size()),
        uses_launch_values_(used_.size()),
        offsets_(module.globals.size()),
        callee_variables_(offsets_.size()) {}

  void run(const CallGraph& graph) {
    for (const FunctionId id : used_.ids()) find_uses(id);
    std::optional<LdsUses> reached = find_callee_variables(module_, graph, used_, true);
    if (!reached) reached = take_common_addresses(graph);
    if (!reached) reached = find_callee_variables(module_, graph, used_, false);
    reached_ = std::move(reached).value_or(LdsUses());
    for (const FunctionId id : used_.ids()) {
      if (std::optional<Kernel>& kernel = module_.functions[id].kernel) lay_out_kernel(id, *kernel);
    }
    for (const FunctionId id : used_.ids()) {
      Function& fn = module_.functions[id];
      if (fn.kernel || (used_[id].empty() && !uses_launch_values_[id])) continue;
      for (const GlobalId variable : used_[id]) {
        const auto& shared = callee_variables_[variable];
        if (!shared.varies && !shared.addresses.empty())
          note_address(fn, variable, shared.addresses[0].second);
      }
      Rewriter rewriter(fn);
      rewriter.run([&](Value value) {
        if (fn[value].op == Op::static_lds_bytes)
          return in_callee(rewriter.builder(), lds_sizes_, "llvm.amdgcn.groupstaticsize");
        if (!is_local_address(module_, fn[value])) return value;
        return address_in_callee(rewriter.builder(), fn[value].as<GlobalId>());
      });
    }
    if (table_id_) {
      module_.globals[table_id_].size = table_.bytes.size();
      module_.globals[table_id_].bytes = std::move(table_.bytes);
    }
    causes_.throw_if_any();
  }

 private:
  /// Where the kernels put a variable that their callees use.
  struct CalleeVariable {
    Addresses addresses;
    bool varies = false;
    std::optional<size_t> row;

    void add(uint32_t kernel, uint32_t address) {
      addresses.emplace_back(kernel, address);
      varies |= address != addresses[0].second;
    }
  };

  void find_uses(FunctionId id) {
    const Function& fn = module_.functions[id];
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        if (is_local_address(module_, fn[value])) used_[id].push_back(fn[value].as<GlobalId>());
        uses_launch_values_[id] |= fn[value].op == Op::implicitarg_ptr || fn[value].op == Op::kernel_id ||
                                   fn[value].op == Op::static_lds_bytes;
      }
    }
    sort_and_unique(used_[id]);
  }

  LdsVariables with_own(FunctionId kernel, const LdsUses& reached) const {
    LdsVariables variables;
    std::ranges::set_union(used_[kernel], reached[kernel], std::back_inserter(variables));
    return variables;
  }

  /// Places the callees' variables, unless some kernel's would then not fit.
  std::optional<LdsUses> take_common_addresses(const CallGraph& graph) {
    std::optional<CommonAddresses> common = find_common_addresses(module_, graph, used_);
    const auto is_far = [](auto placed) { return placed.second > UINT32_MAX; };
    if (!common || std::ranges::any_of(common->addresses, is_far)) return std::nullopt;
    for (const auto& [variable, address] : common->addresses) module_.globals[variable].lds_address = address;
    for (const FunctionId id : used_.ids()) {
      const std::optional<Kernel>& kernel = module_.functions[id].kernel;
      if (!kernel ||
          place_variables(module_, *kernel, with_own(id, common->decisive), offsets_).fits(module_))
        continue;
      for (const auto& [variable, address] : common->addresses) module_.globals[variable].lds_address.reset();
      return std::nullopt;
    }
    launch_sized_ = common->launch_sized;
    return std::move(common->decisive);
  }

  void note_address(Function& fn, GlobalId variable, uint32_t address) const {
    if (!module_.sources.statics.empty()) fn.debug.lds_addresses.emplace_back(variable, address);
  }

  void lay_out_kernel(FunctionId id, Kernel& kernel) {
    Function& fn = module_.functions[id];
    const LdsVariables variables = with_own(id, reached_);
    causes_.collect([&] { lay_out_lds(module_, kernel, variables, offsets_); },
                    [&] { return Site{fn.name, source_position(module_.sources, fn.debug.opening)}; });
    for (const GlobalId variable : variables) note_address(fn, variable, offsets_[variable]);
    keep_lds_users_whole(kernel);
    const uint32_t number = kernel.id.value_or(id.index);
    for (const GlobalId variable : reached_[id]) callee_variables_[variable].add(number, offsets_[variable]);
    lds_sizes_.add(number, kernel.lds_bytes);
    if (used_[id].empty() && !uses_launch_values_[id]) return;

    Rewriter rewriter(fn);
    Builder& build = rewriter.builder();
    rewriter.run([&](Value value) {
      if (is_local_address(module_, fn[value])) return build.b32(offsets_[fn[value].as<GlobalId>()]);
      if (fn[value].op == Op::kernel_id) return build.b32(number);
      if (fn[value].op == Op::static_lds_bytes) return build.b32(kernel.lds_bytes);
      return fn[value].op == Op::implicitarg_ptr ? hidden_arguments_address(build, kernel.signature) : value;
    });
  }

  Value address_in_callee(Builder& build, GlobalId variable) {
    if (const std::optional<uint32_t> placed = module_.globals[variable].lds_address)
      return build.b32(*placed);
    // With common addresses, only those that the launch sizes are left.
    return in_callee(build, callee_variables_[launch_sized_ ? launch_sized_ : variable],
                     module_.globals[variable].name);
  }

  Value in_callee(Builder& build, CalleeVariable& shared, std::string_view name) {
    if (!shared.varies) return build.b32(shared.addresses.empty() ? 0 : shared.addresses[0].second);
    if (!shared.row) {
      std::ranges::sort(shared.addresses);
      const auto clash = [](auto first, auto second) {
        return first.first == second.first && first != second;
      };
      if (std::ranges::adjacent_find(shared.addresses, clash) != shared.addresses.end())
        fail("two kernels that use '{}' have the same llvm.amdgcn.lds.kernel.id", name);
      shared.row = table_.add_row(shared.addresses);
    }
    if (!table_id_)
      table_id_ = module_.globals.add(
          {.name = "lds.offsets", .space = AddressSpace::constant, .align = 4, .read_only = true});
    const Value index = build.op(Op::shl, {build.emit(Op::kernel_id, Type::b32, {}), build.b32(2)});
    const Value table = build.emit(Op::global_address, Type::b64, {}, table_id_);
    const Value column =
        build.op(Op::ptr_add, {table, build.emit(Op::zext, Type::b64, {index})}, Flag::in_bounds);
    const Value entry =
        build.op(Op::ptr_add, {column, build.constant(Type::b64, 4 * *shared.row)}, Flag::in_bounds);
    return build.load(Type::b32, entry,
                      {.space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant});
  }

  Module& module_;
  Causes causes_;
  LdsUses used_;
  LdsUses reached_;                                   // By each kernel's callees.
  IdVector<FunctionId, uint8_t> uses_launch_values_;  // The hidden arguments, or the kernel's id or LDS size.
  Offsets offsets_;                                   // In the kernel at hand.
  IdVector<GlobalId, CalleeVariable> callee_variables_;
  CalleeVariable lds_sizes_;
  GlobalId launch_sized_;
  AddressTable table_;
  GlobalId table_id_;
};

}  // namespace

Value hidden_arguments_address(Builder& build, const KernelSignature& signature) {
  uint64_t end = 0;
  for (const KernelArgument& argument : signature.arguments) {
    if (!argument.hidden()) end = std::max<uint64_t>(end, argument.offset + argument.size);
  }
  const Value base = build.emit(Op::kernarg_ptr, Type::b64, {});
  return build.op(Op::ptr_add, {base, build.constant(Type::b64, align_up(end, model::kHiddenArgumentAlign))},
                  Flag::in_bounds);
}

void lay_out_kernels(Module& module, ModuleAnalyses& analyses) {
  const CallGraph& graph = analyses.call_graph();
  number_kernels(module);
  inherit_waves(module, graph);
  find_flat_scratch_in_callees(module, graph);
  Layout(module).run(graph);
}

}  // namespace lanewise::legalize
