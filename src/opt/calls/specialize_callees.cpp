#include "opt/calls/specialize_callees.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "ir/analysis/call_graph.h"
#include "ir/analysis/pointers.h"
#include "ir/analysis/varying.h"
#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "ir/transform/emitter.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// What the calls seen so far have in common.
struct CallSummary {
  struct Argument {
    std::optional<uint64_t> constant;
    AddressSpace space = AddressSpace::flat;
    bool varies = false;
  };

  std::vector<Argument> arguments;
  bool any = false;
  bool unknown = false;  ///< There may be others, or one does not fit the function.
  bool all_final = true;
};

/// The narrow space to which a flat pointer can be cast, and back, without changing; or else flat.
AddressSpace space_of(const Function& fn, Value pointer) {
  const UnderlyingPointer root = underlying_pointer(fn, pointer);
  const Inst& cast = fn[root.pointer];
  if (cast.op != Op::to_flat) return AddressSpace::flat;
  const Value narrow = cast.operand(0);
  const bool is_in_aperture = root.in_bounds ? !may_lie_below_zero(fn, narrow) : is_at_object(fn, narrow);
  return is_in_aperture ? cast.as<AddressSpace>() : AddressSpace::flat;
}

void note_call(const Function& caller, const Inst& call, const IdVector<Value, uint8_t>& varies,
               const Function& callee, CallSummary& calls) {
  const std::span<const Value> arguments = call.operands().subspan(1);
  calls.unknown |=
      !std::ranges::equal(arguments, callee.parameters, {}, [&](Value value) { return caller[value].type; });
  if (calls.unknown) return;
  calls.arguments.resize(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    CallSummary::Argument& known = calls.arguments[i];
    const std::optional<uint64_t> constant = caller.constant_bits(arguments[i]);
    known.constant = !calls.any || known.constant == constant ? constant : std::nullopt;
    const AddressSpace space = space_of(caller, arguments[i]);
    known.space = !calls.any || known.space == space ? space : AddressSpace::flat;
    known.varies |= varies[arguments[i]] != 0;
  }
  calls.any = true;
}

void specialize(Function& fn, const CallSummary& calls) {
  fn.runs_last = calls.all_final;
  // The address of the arguments in memory is the last parameter, and travels in no register.
  const size_t count = fn.parameters.size() - (fn.convention.stack_bytes != 0 ? 1 : 0);
  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  rewriter.run([&](Value value) {
    const Inst inst = fn[value];
    if (inst.op != Op::parameter || inst.index() >= count) return value;
    const CallSummary::Argument& known = calls.arguments[inst.index()];
    if (known.constant) return build.constant(inst.type, *known.constant);
    Value argument = build.emit(inst.op, inst.type, {}, inst.payload);
    if (!known.varies) argument = from_first_lane(build, argument);
    if (known.space == AddressSpace::flat) return argument;
    return build.emit(Op::to_flat, Type::b64, {build.emit(Op::from_flat, Type::b32, {argument}, known.space)},
                      known.space);
  });
}

}  // namespace

void specialize_callees(Module& module, ModuleAnalyses& analyses) {
  const auto is_callee = [](const Function& fn) { return !fn.kernel && !fn.blocks.empty(); };
  if (std::ranges::none_of(module.functions, is_callee)) return;
  const CallGraph& graph = analyses.call_graph();
  IdVector<FunctionId, CallSummary> calls(graph.size());
  for (const FunctionId id : graph.callees(graph.any_target())) calls[id].unknown = true;
  for (const CallGraph::Component& component : graph.components() | std::views::reverse) {
    for (const FunctionId id : component.members) {
      if (id == graph.any_target()) continue;
      Function& fn = module.functions[id];
      if (calls[id].any && !calls[id].unknown && !component.recursive && fn.linkage == Linkage::internal)
        specialize(fn, calls[id]);
      if (graph.callees(id).empty()) continue;
      sort_blocks(fn);
      const IdVector<Value, uint8_t> varies = find_varying(fn);
      const Value last = final_call(fn);
      for (const Block& block : fn.blocks) {
        for (const Value value : block.insts) {
          const FunctionId callee = fn[value].op == Op::call ? callee_of(fn, fn[value]) : FunctionId();
          if (!callee) continue;
          note_call(fn, fn[value], varies, module.functions[callee], calls[callee]);
          calls[callee].all_final &= value == last;
        }
      }
    }
  }
}

}  // namespace lanewise::opt
