#include "legalize/abi/pass_inputs.h"

#include <array>

#include "ir/idioms.h"
#include "ir/rewrite.h"
#include "legalize/abi/lay_out_kernels.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/enum_table.h"
#include "target/model/launch.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

struct Reader {
  Op op;
  std::optional<Axis> axis;

  Payload payload() const { return axis ? *axis : Payload(); }
};

constexpr size_t kInputCount = 11;

/// The instruction by which a kernel reads each input.
constexpr EnumTable<ImplicitInput, kInputCount, Reader> kReaders{{
    {ImplicitInput::dispatch_ptr, {Op::dispatch_ptr}},
    {ImplicitInput::queue_ptr, {Op::queue_ptr}},
    {ImplicitInput::implicitarg_ptr, {Op::implicitarg_ptr}},
    {ImplicitInput::dispatch_id, {Op::dispatch_id}},
    {ImplicitInput::group_id_x, {Op::group_id, Axis{0}}},
    {ImplicitInput::group_id_y, {Op::group_id, Axis{1}}},
    {ImplicitInput::group_id_z, {Op::group_id, Axis{2}}},
    {ImplicitInput::kernel_id, {Op::kernel_id}},
    {ImplicitInput::work_item_id_x, {Op::work_item_id, Axis{0}}},
    {ImplicitInput::work_item_id_y, {Op::work_item_id, Axis{1}}},
    {ImplicitInput::work_item_id_z, {Op::work_item_id, Axis{2}}},
}};

std::optional<ImplicitInput> input_read_by(const Inst& inst) {
  for (size_t index = 0; inst.operand_count == 0 && index < kInputCount; ++index) {
    const auto input = static_cast<ImplicitInput>(index);
    if (kReaders[input].op == inst.op && kReaders[input].payload() == inst.payload) return input;
  }
  return std::nullopt;
}

using Needs = IdVector<FunctionId, ImplicitInputs>;

ImplicitInputs inputs_read_by(const Module& module, const Function& fn) {
  ImplicitInputs inputs;
  if (const auto source = aperture_source(module.target, module.code_object_version))
    inputs.set(*source, may_read_aperture(fn));
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (const std::optional<ImplicitInput> input = input_read_by(fn[value])) inputs.set(*input);
    }
  }
  return inputs;
}

Needs find_needs(const Module& module, const CallGraph& graph) {
  Needs needs(graph.size());
  for (const CallGraph::Component& component : graph.components()) {
    ImplicitInputs inputs;
    for (const FunctionId id : component.members) {
      for (size_t input = 0; module.is_relocatable && id == graph.any_target() && input < kInputCount;
           ++input)
        inputs.set(static_cast<ImplicitInput>(input));
      if (id != graph.any_target() && !module.functions[id].kernel)
        inputs |= inputs_read_by(module, module.functions[id]);
      for (const FunctionId callee : graph.callees(id)) inputs |= needs[callee];
    }
    for (const FunctionId id : component.members) needs[id] = inputs;
  }
  return needs;
}

class InputPasser {
 public:
  InputPasser(Function& fn, FunctionId id, const CallGraph& graph, const Needs& needs)
      : fn_(fn), id_(id), graph_(graph), needs_(needs), rewriter_(fn), build_(rewriter_.builder()) {}

  void run() {
    rewriter_.run([&](Value value) { return visit(value); },
                  [&](BlockId block) {
                    if (block == kEntry && !fn_.kernel) receive(needs_[id_]);
                  });
  }

 private:
  Value add_parameter() {
    fn_.parameters.push_back(Type::b32);
    return build_.emit(Op::parameter, Type::b32, {}, Index(fn_.parameters.size() - 1));
  }

  void receive(ImplicitInputs inputs) {
    fn_.convention.inputs = inputs;
    const auto scalar = [&] { return build_.op(Op::read_first_lane, {add_parameter()}); };
    for_each_scalar_input(inputs, [&](ImplicitInput input) {
      const Value low = scalar();
      received_[static_cast<size_t>(input)] = dwords_of(input) == 1 ? low : build_.pair(low, scalar());
    });
    if (inputs.has_any(kWorkItemIds)) packed_ids_ = add_parameter();
  }

  Value read(ImplicitInput input) {
    const Reader reader = kReaders[input];
    if (!fn_.kernel) {
      if (reader.op != Op::work_item_id) return received_[static_cast<size_t>(input)];
      return build_.op(Op::ubfe,
                       {packed_ids_, build_.b32(model::kWorkItemIdBits * reader.payload().number<Axis>()),
                        build_.b32(model::kWorkItemIdBits)});
    }
    if (reader.op == Op::kernel_id) return build_.b32(fn_.kernel->id.value_or(id_.index));
    if (reader.op == Op::implicitarg_ptr) return hidden_arguments_address(build_, fn_.kernel->signature);
    return build_.emit(reader.op, type_of_bits(32 * dwords_of(input)), {}, reader.payload());
  }

  Value pack_ids(ImplicitInputs inputs) {
    if (!fn_.kernel) return packed_ids_;
    Value packed = build_.b32(0);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const auto input =
          static_cast<ImplicitInput>(static_cast<unsigned>(ImplicitInput::work_item_id_x) + axis);
      if (!inputs.has(input)) continue;
      packed = build_.op(
          Op::bit_or, {packed, build_.op(Op::shl, {read(input), build_.b32(model::kWorkItemIdBits * axis)})});
    }
    return packed;
  }

  void complete(Value call) {
    const FunctionId callee = callee_of(fn_, fn_[call]);
    Convention convention = fn_[call].as<Convention>();
    convention.inputs = needs_[callee ? callee : graph_.any_target()];
    std::vector<Value> operands(fn_[call].operands().begin(), fn_[call].operands().end());
    if (convention.stack_bytes != 0) {
      // The slot is this call's own, and is filled after any earlier call.
      Inst& address = fn_[operands.back()];
      address = {.op = Op::stack_pointer, .type = Type::b32, .block = address.block};
    }
    for_each_scalar_input(convention.inputs, [&](ImplicitInput input) {
      const Value value = read(input);
      if (dwords_of(input) == 1) return operands.push_back(value);
      for (const unsigned half : {0, 1}) operands.push_back(build_.extract(value, half));
    });
    if (convention.inputs.has_any(kWorkItemIds)) operands.push_back(pack_ids(convention.inputs));
    fn_.set_operands(call, operands);
    fn_[call].payload = convention;
  }

  Value visit(Value value) {
    const Op op = fn_[value].op;
    if (op == Op::call) complete(value);
    if (op == Op::raise_stack && graph_.callees(id_).empty()) return {};
    if (fn_.kernel) return value;
    // LLVM defines it as null outside kernels.
    if (op == Op::kernarg_ptr) return build_.constant(Type::b64, 0);
    const std::optional<ImplicitInput> input = input_read_by(fn_[value]);
    return input ? read(*input) : value;
  }

  Function& fn_;
  FunctionId id_;
  const CallGraph& graph_;
  const Needs& needs_;
  Rewriter rewriter_;
  Builder& build_;
  std::array<Value, kInputCount> received_;
  Value packed_ids_;
};

}  // namespace

Value find_pointer_input(Builder& build, ImplicitInput wanted) {
  const Function& fn = build.function();
  if (fn.kernel && wanted != ImplicitInput::implicitarg_ptr)
    return build.emit(kReaders[wanted].op, Type::b64, {});
  if (fn.kernel) return hidden_arguments_address(build, fn.kernel->signature);
  const ImplicitInputs inputs = fn.convention.inputs;
  LW_ASSERT(inputs.has(wanted));
  size_t first = fn.parameters.size() - fn.convention.input_dwords();
  for_each_scalar_input(inputs, [&](ImplicitInput input) {
    if (input < wanted) first += dwords_of(input);
  });
  const auto half = [&](size_t index) {
    return build.op(Op::read_first_lane, {build.emit(Op::parameter, Type::b32, {}, Index(index))});
  };
  const Value low = half(first);
  return build.pair(low, half(first + 1));
}

void pass_inputs(Module& module, ModuleAnalyses& analyses) {
  const CallGraph& graph = analyses.call_graph();
  const Needs needs = find_needs(module, graph);
  for (const FunctionId id : module.functions.ids()) {
    Function& fn = module.functions[id];
    const bool is_plain_kernel = fn.kernel && !fn.has_dynamic_stack && graph.callees(id).empty();
    if (!fn.blocks.empty() && !is_plain_kernel) InputPasser(fn, id, graph, needs).run();
  }
}

}  // namespace lanewise::legalize
