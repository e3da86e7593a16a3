#include "opt/lay_out_kernels.h"

#include <algorithm>
#include <tuple>

#include "ir/rewrite.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr uint64_t kWidestLocalAccess = 16;
constexpr uint64_t kHiddenArgumentAlign = 8;

using Offsets = IdVector<GlobalId, uint64_t>;

bool is_local_address(const Module& module, const Inst& inst) {
  return inst.op == Op::global_address && module.globals[GlobalId(inst.imm)].space == AddressSpace::local;
}

/// Gives the size. Each variable is aligned for accesses of up to `access_bytes`, as far as it holds any.
uint64_t place(const Module& module, std::vector<GlobalId> variables, uint64_t access_bytes,
               Offsets& offsets) {
  const auto alignment = [&](GlobalId id) {
    const Global& global = module.globals[id];
    return std::max<uint64_t>({1, global.align, std::min(access_bytes, std::bit_floor(global.size))});
  };
  // Descending alignment wastes least, and puts the strictest launch-sized variable before the others.
  std::ranges::sort(variables, {}, [&](GlobalId id) {
    return std::tuple(module.globals[id].size == 0, ~alignment(id), id);
  });
  uint64_t end = 0;
  for (const GlobalId id : variables) {
    offsets[id] = align_up(end, alignment(id));
    end = offsets[id] + module.globals[id].size;
  }
  return end;
}

void lay_out_lds(const Module& module, Function& fn, std::vector<GlobalId>& variables, Offsets& offsets) {
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  const Processor& processor = *module.target.processor;
  uint64_t bytes = place(module, variables, kWidestLocalAccess, offsets);
  if (bytes > processor.max_group_lds_bytes) bytes = place(module, variables, 1, offsets);
  if (bytes > processor.max_group_lds_bytes)
    fail("{}: its local variables take {} bytes, but {} has {} for a work-group", fn.name, bytes,
         processor.name, processor.max_group_lds_bytes);
  if (!fn.kernel) return;
  fn.kernel->lds_bytes = bytes;
  fn.kernel->has_dynamic_lds =
      std::ranges::any_of(variables, [&](GlobalId id) { return module.globals[id].size == 0; });
}

uint64_t hidden_arguments_offset(const KernelSignature& signature) {
  uint64_t end = 0;
  for (const KernelArgument& argument : signature.arguments) {
    if (!argument.hidden()) end = std::max<uint64_t>(end, argument.offset + argument.size);
  }
  return align_up(end, kHiddenArgumentAlign);
}

void lay_out(const Module& module, Function& fn, uint64_t hidden_offset, Offsets& offsets) {
  std::vector<GlobalId> variables;
  bool has_hidden_arguments = false;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (is_local_address(module, fn[value])) variables.emplace_back(fn[value].imm);
      has_hidden_arguments |= fn[value].op == Op::implicitarg_ptr;
    }
  }
  lay_out_lds(module, fn, variables, offsets);
  if (variables.empty() && !has_hidden_arguments) return;

  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  rewriter.run([&](Value value) {
    if (is_local_address(module, fn[value])) return build.b32(offsets[GlobalId(fn[value].imm)]);
    if (fn[value].op != Op::implicitarg_ptr) return value;
    const Value base = build.emit(Op::kernarg_ptr, Type::b64, {});
    return build.op(Op::ptr_add, {base, build.constant(Type::b64, hidden_offset)}, Flag::in_bounds);
  });
}

}  // namespace

void lay_out_kernels(Module& module) {
  Offsets offsets(module.globals.size());
  for (Function& fn : module.functions) {
    if (fn.kernel) lay_out(module, fn, hidden_arguments_offset(fn.kernel->signature), offsets);
  }
}

}  // namespace lanewise::opt
