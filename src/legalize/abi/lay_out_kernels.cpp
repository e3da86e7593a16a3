#include "legalize/abi/lay_out_kernels.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "ir/rewrite.h"
#include "legalize/abi/find_flat_scratch.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/hidden_arguments.h"
#include "target/model/memory_limits.h"
#include "target/occupancy.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

constexpr uint64_t kWidestLocalAccess = 4 * model::kMaxVectorAccessDwords;

using Offsets = IdVector<GlobalId, uint64_t>;

bool is_local_address(const Module& module, const Inst& inst) {
  return inst.op == Op::global_address && module.globals[inst.as<GlobalId>()].space == AddressSpace::local;
}

/// Assigns offsets from `start`, and gives their end. Each variable is aligned for accesses of up to
/// `access_bytes`, as far as it holds any.
uint64_t assign_offsets(const Module& module, std::vector<GlobalId> variables, uint64_t start,
                        uint64_t access_bytes, Offsets& offsets) {
  const auto alignment = [&](GlobalId id) {
    const Global& global = module.globals[id];
    return std::max<uint64_t>({1, global.align, std::min(access_bytes, std::bit_floor(global.size))});
  };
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

void lay_out_lds(const Module& module, Kernel& kernel, std::vector<GlobalId>& variables, Offsets& offsets) {
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  kernel.has_dynamic_lds =
      std::ranges::any_of(variables, [&](GlobalId id) { return module.globals[id].size == 0; });
  const Processor& processor = *module.target.processor;
  uint64_t limit = kernel.max_lds_bytes;
  const uint64_t start = keep_placed(module, kernel, variables, limit, offsets);
  uint64_t bytes = assign_offsets(module, variables, start, kWidestLocalAccess, offsets);
  if (bytes > std::min<uint64_t>(limit, processor.max_group_lds_bytes))
    bytes = assign_offsets(module, variables, start, 1, offsets);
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

struct Uses {
  std::vector<GlobalId> variables;
  bool launch_values = false;  ///< The address of the hidden arguments, or the kernel's id.
  bool flat_scratch = false;   ///< Not looked for in a kernel, where the optimiser may yet remove the need.
};

Uses find_uses(const Module& module, const Function& fn) {
  Uses uses{.flat_scratch = !fn.kernel && exposes_scratch(fn)};
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (is_local_address(module, fn[value])) uses.variables.push_back(fn[value].as<GlobalId>());
      uses.launch_values |= fn[value].op == Op::implicitarg_ptr || fn[value].op == Op::kernel_id;
    }
  }
  std::ranges::sort(uses.variables);
  uses.variables.erase(std::ranges::unique(uses.variables).begin(), uses.variables.end());
  return uses;
}

class Layout {
 public:
  explicit Layout(Module& module)
      : module_(module), offsets_(module.globals.size()), callee_variables_(offsets_.size()) {
    for (const Function& fn : module.functions) uses_.add(find_uses(module, fn));
  }

  void run(const CallGraph& graph) {
    number_kernels(module_);
    for (const FunctionId id : module_.functions.ids()) {
      if (std::optional<Kernel>& kernel = module_.functions[id].kernel)
        lay_out_kernel(graph.reached_from(id), *kernel);
    }
    for (const FunctionId id : module_.functions.ids()) {
      Function& fn = module_.functions[id];
      if (fn.kernel || uses_[id].variables.empty()) continue;
      Rewriter rewriter(fn);
      rewriter.run([&](Value value) {
        if (!is_local_address(module_, fn[value])) return value;
        return address_in_callee(rewriter.builder(), fn[value].as<GlobalId>());
      });
    }
  }

 private:
  /// Where the kernels put a variable that their callees use.
  struct CalleeVariable {
    std::vector<std::pair<uint32_t, uint32_t>> addresses;  ///< A kernel's id, and the address.
    bool varies = false;
    GlobalId table;
  };

  /// `reached` starts with the kernel.
  void lay_out_kernel(std::span<const FunctionId> reached, Kernel& kernel) {
    const FunctionId id = reached[0];
    Function& fn = module_.functions[id];
    std::vector<GlobalId> variables;
    for (const FunctionId user : reached)
      variables.insert(variables.end(), uses_[user].variables.begin(), uses_[user].variables.end());
    naming_errors(fn.name, [&] { lay_out_lds(module_, kernel, variables, offsets_); });
    keep_lds_users_whole(kernel);
    const uint32_t number = kernel.id.value_or(id.index);

    const unsigned waves =
        std::max(waves_to_launch(with_modes(module_.target, fn.modes), kernel.signature.max_group_size),
                 kernel.min_waves);
    for (const FunctionId callee : reached.subspan(1)) {
      uint32_t& most = module_.functions[callee].waves_of_callers;
      most = std::max(most, waves);
      kernel.flat_scratch |= uses_[callee].flat_scratch;
      for (const GlobalId variable : uses_[callee].variables) {
        CalleeVariable& shared = callee_variables_[variable];
        shared.addresses.emplace_back(number, offsets_[variable]);
        shared.varies |= offsets_[variable] != shared.addresses[0].second;
      }
    }
    if (uses_[id].variables.empty() && !uses_[id].launch_values) return;

    Rewriter rewriter(fn);
    Builder& build = rewriter.builder();
    rewriter.run([&](Value value) {
      if (is_local_address(module_, fn[value])) return build.b32(offsets_[fn[value].as<GlobalId>()]);
      if (fn[value].op == Op::kernel_id) return build.b32(number);
      return fn[value].op == Op::implicitarg_ptr ? hidden_arguments_address(build, kernel.signature) : value;
    });
  }

  Value address_in_callee(Builder& build, GlobalId variable) {
    if (const std::optional<uint32_t> placed = module_.globals[variable].lds_address)
      return build.b32(*placed);
    CalleeVariable& shared = callee_variables_[variable];
    if (!shared.varies) return build.b32(shared.addresses.empty() ? 0 : shared.addresses[0].second);
    if (!shared.table) {
      std::ranges::sort(shared.addresses);
      const auto clash = [](auto first, auto second) {
        return first.first == second.first && first != second;
      };
      if (std::ranges::adjacent_find(shared.addresses, clash) != shared.addresses.end())
        fail("two kernels that use '{}' have the same llvm.amdgcn.lds.kernel.id",
             module_.globals[variable].name);
      Global table{.name = module_.globals[variable].name + ".offsets",
                   .space = AddressSpace::constant,
                   .align = 4,
                   .size = 4 * (uint64_t{shared.addresses.back().first} + 1),
                   .read_only = true};
      table.bytes.resize(table.size);
      for (const auto& [kernel, offset] : shared.addresses)
        std::memcpy(&table.bytes[size_t{4} * kernel], &offset, 4);
      shared.table = module_.globals.add(std::move(table));
    }
    const Value index = build.op(Op::shl, {build.emit(Op::kernel_id, Type::b32, {}), build.b32(2)});
    const Value table = build.emit(Op::global_address, Type::b64, {}, shared.table);
    const Value entry =
        build.op(Op::ptr_add, {table, build.emit(Op::zext, Type::b64, {index})}, Flag::in_bounds);
    return build.load(Type::b32, entry,
                      {.space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant});
  }

  Module& module_;
  IdVector<FunctionId, Uses> uses_;
  Offsets offsets_;  // In the kernel at hand.
  IdVector<GlobalId, CalleeVariable> callee_variables_;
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

void lay_out_kernels(Module& module, ModuleAnalyses& analyses) { Layout(module).run(analyses.call_graph()); }

}  // namespace lanewise::legalize
