#include <bit>
#include <utility>

#include "codegen/select/selector.h"
#include "ir/analysis/call_graph.h"
#include "mir/convention.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::bank_of;
using mir::Operand;

/// The first register of each parameter or argument; off for the address of those in memory.
std::vector<isa::Reg> assign_registers(Target target, ir::Convention convention,
                                       std::span<const ir::Type> types) {
  std::vector<isa::Reg> registers;
  registers.reserve(types.size());
  const size_t in_registers =
      types.size() - convention.input_dwords() - (convention.stack_bytes != 0 ? 1 : 0);
  for (unsigned index = 0; index < convention.scalar_arguments; ++index)
    registers.push_back(mir::scalar_argument(target, index));
  for (unsigned next = 0; registers.size() < in_registers;) {
    const ir::Type type = types[registers.size()];
    registers.push_back(isa::vgpr(next));
    next += ir::dwords_of(type);
    LW_ASSERT(type != ir::Type::b1 && next <= model::kVectorArgumentDwords);
  }
  if (convention.stack_bytes != 0) registers.push_back(isa::kOff);
  ir::for_each_scalar_input(convention.inputs, [&](ir::ImplicitInput input) {
    isa::Reg reg = mir::kFirstImplicitInput;
    for (unsigned earlier = 0; earlier < static_cast<unsigned>(input); ++earlier)
      reg = reg + ir::dwords_of(static_cast<ir::ImplicitInput>(earlier));
    for (unsigned dword = 0; dword < ir::dwords_of(input); ++dword) registers.push_back(reg + dword);
  });
  if (convention.inputs.has_any(ir::kWorkItemIds)) registers.push_back(mir::kWorkItemIdsInput);
  return registers;
}

}  // namespace

void Selector::start_function() {
  return_address_ = fn_.new_values(Bank::sgpr, 2);
  std::vector<Operand> defs{return_address_.fixed_to(mir::kReturnAddress)};
  const std::vector<isa::Reg> registers =
      assign_registers(fn_.target, source_.convention, source_.parameters);
  parameters_.resize(registers.size());
  for (size_t index = 0; index < registers.size(); ++index) {
    const isa::Reg reg = registers[index];
    if (reg.is_off()) continue;
    parameters_[index] = fn_.new_values(bank_of(reg), ir::dwords_of(source_.parameters[index]));
    defs.push_back(parameters_[index].fixed_to(reg));
  }
  b_.append(fn_.create(mir::Pseudo::start, defs, {}));
  if (!fn_.target.has(Feature::aligned_vector_tuples)) return;
  // A pair that arrives at an odd register moves once, and not for each use.
  for (size_t index = 0; index < registers.size(); ++index) {
    Operand& parameter = parameters_[index];
    if (parameter.is_off() || parameter.dwords != 2 || (registers[index].code - isa::vgpr(0).code) % 2 == 0)
      continue;
    const Pair pair = halves(parameter);
    parameter = b_.join(Pair{b_.op(isa::Op::v_mov_b32, {pair[0]}), b_.op(isa::Op::v_mov_b32, {pair[1]})});
  }
}

Operand Selector::stack_address(isa::Reg pointer, uint32_t offset) {
  Operand address = Operand::physical(pointer);
  const Operand shift = Operand::constant(std::countr_zero(mir::stack_scale(fn_.target)));
  address = binary(ir::Op::lshr, true, address, shift);
  address = binary(ir::Op::add, true, address, Operand::constant(offset));
  return b_.in_bank(Bank::sgpr, address);
}

/// An undefined piece needs no register.
void Selector::pass_in_registers(Value value, isa::Reg first, std::vector<Operand>& uses) {
  for (const Operand& piece : values_.pieces(value)) {
    if (!piece.is_off()) {
      const Operand source = first.is_vgpr() ? piece : in_sgpr(piece);
      uses.push_back(b_.join_in(bank_of(first), {&source, 1}).fixed_to(first));
    }
    first = first + 1;
  }
}

Selector::CalleeUse& Selector::use_callee(ir::FunctionId id) {
  const auto [entry, is_new] = callees_.try_emplace(id.index);
  if (!is_new) return entry->second;
  const auto known = [&](size_t index) {
    // A function must save the callee-saved registers that it takes, so more of those are not worth a wave.
    const mir::Callee unknown{.clobbers = mir::caller_saved_registers(fn_.target),
                              .is_brief = !fn_.frame.returns};
    return context_.callees.empty() ? unknown : context_.callees[index].value_or(unknown);
  };
  mir::Callee& callee = fn_.callees.emplace_back(known(id ? id.index : context_.callees.size() - 1));
  // A call that was direct in the call graph may by now get its address through a phi or a slot.
  for (const ir::Inst& inst : id ? std::span<const ir::Inst>() : std::span(source_.insts)) {
    if (inst.op == ir::Op::function_address) mir::include(callee, known(inst.as<ir::FunctionId>().index));
  }
  entry->second.number = fn_.callees.size();
  return entry->second;
}

/// An address takes three instructions to make. That of a call in a loop is made once, at the entry. Other
/// calls share one within a block, unless keeping it would cost saves.
Operand Selector::callee_address(const ir::Inst& call, CalleeUse& callee) {
  constexpr unsigned kMostHoisted = 6;  // An arbitrary bound on the SGPR pairs that this holds throughout.
  constexpr mir::BlockId kEntry{0};
  const ir::Inst& symbol = inst_of(call.operand(0));
  if (!fn_.callees[callee.number - 1].is_brief || call.flags.has(ir::Flag::cold))
    return symbol_address(symbol);
  const bool is_in_loop = fn_[b_.block()].loop_depth != 0;
  const bool is_free_to_keep = is_in_loop || !fn_.frame.returns || fn_.frame.is_closed;
  if (is_free_to_keep && (callee.block == b_.block() || callee.block == kEntry)) return callee.address;
  callee.address = symbol_address(symbol);
  callee.block = b_.block();
  if (is_in_loop && hoisted_addresses_ < kMostHoisted) {
    ++hoisted_addresses_;
    std::vector<mir::Inst*>& here = fn_[std::exchange(callee.block, kEntry)].insts;
    fn_[kEntry].insts.insert(fn_[kEntry].insts.begin() + 1, here.back());
    here.pop_back();
  }
  return callee.address;
}

void Selector::select_call(const ir::Inst& call) {
  const std::span<const Value> arguments = call.operands().subspan(1);
  std::vector<ir::Type> types;
  for (const Value argument : arguments) types.push_back(inst_of(argument).type);
  const std::vector<isa::Reg> registers = assign_registers(fn_.target, call.as<ir::Convention>(), types);

  const ir::FunctionId id = ir::callee_of(source_, call);
  CalleeUse& callee = use_callee(id);
  const Pair target = id ? halves(callee_address(call, callee))
                         : Pair{in_sgpr(dword(call.operand(0), 0)), in_sgpr(dword(call.operand(0), 1))};
  std::vector<Operand> uses{b_.join_in(Bank::sgpr, target).fixed_to(mir::kReturnAddress)};
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (!registers[index].is_off()) pass_in_registers(arguments[index], registers[index], uses);
  }
  last_call_ = &b_.append(fn_.create(mir::Pseudo::call, {}, uses));
  last_call_->modifiers.offset = static_cast<int32_t>(callee.number);
  last_call_->is_tail = call.flags.has(ir::Flag::tail);
}

void Selector::select_call_result(Value value) {
  std::vector<Operand> defs(last_call_->defs().begin(), last_call_->defs().end());
  LW_ASSERT(defs.size() == inst_of(value).index());
  const Operand result = fn_.new_values(Bank::vgpr, ir::dwords_of(inst_of(value).type));
  defs.push_back(result.fixed_to(defs.empty() ? isa::vgpr(0) : defs.back().reg + defs.back().dwords));
  fn_.set_operands(*last_call_, defs, last_call_->uses());
  define(value, result);
}

void Selector::select_return(const ir::Inst& ret) {
  std::vector<Operand> uses{return_address_.fixed_to(mir::kReturnAddress)};
  isa::Reg next = isa::vgpr(0);
  for (const Value result : ret.operands()) {
    pass_in_registers(result, next, uses);
    next = next + values_.dwords(result);
  }
  b_.append(fn_.create(isa::Op::s_setpc_b64, {}, uses));
}

void Selector::select_call_operation(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Operand stack_pointer = Operand::physical(mir::kStackPointer);
  switch (inst.op) {
    case ir::Op::parameter: {
      if (!parameters_[inst.index()].is_off()) return define(value, parameters_[inst.index()]);
      const isa::Reg base = fn_.frame.align > mir::kStackAlign ? mir::kBasePointer : fn_.storage.frame_base;
      return define(value, stack_address(base));
    }
    case ir::Op::stack_pointer: return define(value, stack_address(mir::kStackPointer));
    case ir::Op::raise_stack: {
      const Operand scale = Operand::constant(mir::stack_scale(fn_.target));
      const Operand top = binary(ir::Op::mul, true, in_sgpr(dword(inst.operand(0))), scale);
      b_.emit(isa::Op::s_max_u32, {stack_pointer}, {stack_pointer, top});
      return;
    }
    case ir::Op::call: return select_call(inst);
    default: return select_call_result(value);
  }
}

}  // namespace lanewise::codegen
