// Parameters, calls and returns as LLVM's calling convention lays them out, and the dynamic stack.

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include "frontend/llvm/translator.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/calling_convention.h"

namespace lanewise::frontend {
namespace {

/// Keeps the sums of offsets within 32 bits. Selection applies the processor's much lower limit on scratch.
constexpr uint64_t kMaxStackArgumentBytes = 1 << 30;
constexpr llvm::Align kStackAlign = llvm::Align::Constant<model::kStackAlign>();
constexpr llvm::Align kDwordAlign = llvm::Align::Constant<4>();

using Values = llvm::SmallVector<Value, 16>;

void check_argument_bytes(uint64_t bytes) {
  if (bytes > kMaxStackArgumentBytes) fail("the arguments of a call are too large");
}

MemoryRef in_scratch(Value address, llvm::Align align) {
  return {address, {.space = AddressSpace::scratch, .align_log2 = static_cast<uint8_t>(llvm::Log2(align))}};
}

/// Only 16-bit lanes share registers.
bool travels_packed(Shape shape) { return shape.packs() && shape.element.bits == 16; }

unsigned passed_dwords(const llvm::DataLayout& layout, llvm::Type* type) {
  unsigned count = 0;
  if (type->isVoidTy()) return 0;
  for_each_leaf(layout, type, [&](Shape shape, uint64_t) {
    count += travels_packed(shape) ? shape.dwords() : shape.lanes * divide_up(shape.element.bits, 32);
  });
  return count;
}

std::optional<Sign> extension(llvm::AttributeSet attributes) {
  if (attributes.hasAttribute(llvm::Attribute::SExt)) return Sign::extend;
  if (attributes.hasAttribute(llvm::Attribute::ZExt)) return Sign::zero;
  return std::nullopt;
}

/// Hands `give` each b32 or b64 in which a value travels.
void to_pieces(Emitter& out, const llvm::DataLayout& layout, llvm::Type* type, Parts stored,
               std::optional<Sign> sign, llvm::function_ref<void(Value)> give) {
  for_each_leaf(layout, type, [&](Shape shape, uint64_t) {
    const Parts parts = stored.first(shape.stored_count());
    stored = stored.subspan(parts.size());
    if (travels_packed(shape)) return static_cast<void>(std::ranges::for_each(parts, give));
    for (unsigned lane = 0; lane < shape.lanes; ++lane) {
      const Scalar value = shape.packs()
                               ? out.scalar(packed_lane(out, shape.element, parts, lane), shape.element)
                               : shape.lane(parts, lane);
      if (sign && shape.element.kind == Kind::integer) {
        std::ranges::for_each(extended(out, value, *sign), give);
      } else {
        std::ranges::for_each(shape.element.type() == Type::b64 ? value.limbs : scalar_to_dwords(out, value),
                              give);
      }
    }
  });
}

/// The stored form of a value whose pieces `take` gives in turn.
Parts from_pieces(Emitter& out, const llvm::DataLayout& layout, llvm::Type* type,
                  llvm::function_ref<Value(Type)> take) {
  const std::span<Value> stored = out.allocate(stored_count(type));
  auto next = stored.begin();
  const auto append = [&](Parts parts) { next = std::ranges::copy(parts, next).out; };
  const auto take_dwords = [&](unsigned count) {
    return out.generate(count, [&](unsigned) { return take(Type::b32); });
  };
  for_each_leaf(layout, type, [&](Shape shape, uint64_t) {
    if (travels_packed(shape)) return append(take_dwords(shape.dwords()));
    if (shape.packs()) return append(pack(out, shape, take_dwords(shape.lanes)));
    for (unsigned lane = 0; lane < shape.lanes; ++lane) {
      append(shape.element.type() == Type::b64
                 ? out.keep(take(Type::b64))
                 : scalar_from_dwords(out, take_dwords(shape.element.limbs()), shape.element).limbs);
    }
  });
  return stored;
}

/// A result that is too large for registers goes to memory, whose address is a hidden first argument.
bool returns_in_memory(const llvm::DataLayout& layout, llvm::Type* type) {
  return passed_dwords(layout, type) > model::kResultDwords;
}

llvm::Align result_align(const llvm::DataLayout& layout, llvm::Type* type) {
  return std::min(layout.getABITypeAlign(type), kStackAlign);
}

/// Assigns arguments to SGPRs, VGPRs and the stack, in order. A caller lists its values in it, and a callee
/// its parameters.
class ArgumentAssigner {
 public:
  ArgumentAssigner(Target target, llvm::function_ref<Value()> make_stack_address)
      : most_scalars_(model::scalar_argument_dwords(target)), make_stack_address_(make_stack_address) {}

  /// The list that the next piece joins. Null if a b64 must be split, or a b32 goes to the stack.
  Values* take_registers(Type type, bool in_reg) {
    if (in_reg && scalars_.size() < most_scalars_) return type == Type::b32 ? &scalars_ : nullptr;
    if (vector_dwords_ + ir::dwords_of(type) > model::kVectorArgumentDwords) return nullptr;
    vector_dwords_ += ir::dwords_of(type);
    return &vectors_;
  }

  MemoryRef take_stack(Emitter& out, uint64_t bytes, llvm::Align align) {
    if (!stack_address_) stack_address_ = make_stack_address_();
    const uint64_t offset = llvm::alignTo(stack_bytes_, std::max(align, kDwordAlign));
    check_argument_bytes(std::max(offset, bytes));
    stack_bytes_ = offset + align_up(std::max<uint64_t>(bytes, 1), 4);
    return offset_ref(out, in_scratch(stack_address_, kStackAlign), offset);
  }

  bool is_scalar(const Values* list) const { return list == &scalars_; }
  Value stack_address() const { return stack_address_; }

  ir::Convention convention() const {
    return {.stack_bytes = stack_bytes_, .scalar_arguments = static_cast<uint16_t>(scalars_.size())};
  }

  void append_in_order(Values& list) const {
    list.append(scalars_);
    list.append(vectors_);
    if (stack_address_) list.push_back(stack_address_);
  }

 private:
  unsigned most_scalars_;
  llvm::function_ref<Value()> make_stack_address_;
  Values scalars_;
  Values vectors_;
  unsigned vector_dwords_ = 0;
  Value stack_address_;
  uint32_t stack_bytes_ = 0;
};

void pass_piece(Emitter& out, ArgumentAssigner& assigner, Value piece, bool in_reg) {
  if (Values* list = assigner.take_registers(out.type_of(piece), in_reg)) return list->push_back(piece);
  if (out.type_of(piece) == Type::b64) {
    for (const unsigned half : {0, 1}) pass_piece(out, assigner, out.extract(piece, half), in_reg);
    return;
  }
  const MemoryRef ref = assigner.take_stack(out, 4, kDwordAlign);
  out.store(ref.address, piece, ref.access);
}

Value receive_piece(Emitter& out, ArgumentAssigner& assigner, Type type, bool in_reg) {
  if (Values* list = assigner.take_registers(type, in_reg)) {
    const Value parameter = list->emplace_back(out.emit(Op::parameter, type, {}, ir::Index{}));
    return assigner.is_scalar(list) ? out.op(Op::read_first_lane, {parameter}) : parameter;
  }
  if (type == Type::b64) {
    const Value low = receive_piece(out, assigner, Type::b32, in_reg);
    return out.pair(low, receive_piece(out, assigner, Type::b32, in_reg));
  }
  const MemoryRef ref = assigner.take_stack(out, 4, kDwordAlign);
  return out.load(Type::b32, ref.address, ref.access);
}

AddressSpace byval_space(const llvm::Value& pointer) {
  const AddressSpace space = space_of(pointer.getType());
  if (space != AddressSpace::scratch && space != AddressSpace::flat)
    fail("a byval argument must be in the private or flat address space");
  return space;
}

bool is_dynamic_alloca(const llvm::Instruction& instruction) {
  const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  return variable != nullptr && !variable->isStaticAlloca();
}

/// The tail call whose results a block returns in the form in which they arrive, or null.
const llvm::CallInst* returned_call(const llvm::DataLayout& layout, const llvm::BasicBlock& block) {
  const auto* ret = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator());
  if (ret == nullptr) return nullptr;
  const auto is_real = [](const llvm::CallInst& call) {
    return !call.isInlineAsm() && !llvm::isa<llvm::IntrinsicInst>(call);
  };
  if (const llvm::CallInst* call = block.getTerminatingMustTailCall()) return is_real(*call) ? call : nullptr;
  const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(ret->getPrevNode());
  if (call == nullptr || call != ret->getReturnValue() || !call->isTailCall() || !is_real(*call))
    return nullptr;
  const std::optional<Sign> wanted = extension(block.getParent()->getAttributes().getRetAttrs());
  const bool is_alike = !wanted || wanted == extension(call->getAttributes().getRetAttrs());
  return is_alike && !returns_in_memory(layout, call->getType()) ? call : nullptr;
}

Value last_parameter(const ir::Function& fn) {
  return *llvm::find_if(fn[ir::kEntry].insts, [&](Value value) {
    return fn[value].op == Op::parameter && fn[value].index() + 1 == fn.parameters.size();
  });
}

/// Whether the one branch to a block has a weight against it like that of `__builtin_expect`, 2000 to 1.
bool is_unlikely(const llvm::BasicBlock& block) {
  constexpr uint64_t kLeastOdds = 1000;
  const llvm::BasicBlock* source = block.getSinglePredecessor();
  const auto* branch = source ? llvm::dyn_cast<llvm::BranchInst>(source->getTerminator()) : nullptr;
  uint64_t taken = 0;
  uint64_t other = 0;
  if (branch == nullptr || !branch->isConditional() || !llvm::extractBranchWeights(*branch, taken, other))
    return false;
  if (branch->getSuccessor(0) != &block) std::swap(taken, other);
  return taken * kLeastOdds <= other;
}

/// Besides what the input marks, that is a call on the way to a trap, and one of the functions of ROCm's
/// device library that printf and assert expand to, which wait for the host.
bool is_cold(const llvm::CallInst& call) {
  constexpr std::array kPrefixes{"__ockl_printf_", "__ockl_fprintf_", "__ockl_hostcall_", "__printf_alloc"};
  if (call.hasFnAttr(llvm::Attribute::AlwaysInline)) return false;
  const llvm::StringRef name = call.getCalledOperand()->getName();
  return call.hasFnAttr(llvm::Attribute::Cold) || is_unlikely(*call.getParent()) ||
         llvm::isa<llvm::UnreachableInst>(call.getParent()->getTerminator()) ||
         llvm::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

void Translator::take_parameters() {
  const auto make_stack_address = [&] { return out.emit(Op::parameter, Type::b32, {}, ir::Index{}); };
  ArgumentAssigner assigner(target, make_stack_address);
  llvm::Type* result = source_.getReturnType();
  if (returns_in_memory(layout_, result)) {
    result_address_ = receive_piece(out, assigner, Type::b32, false);
  } else if (!result->isVoidTy()) {
    from_pieces(out, layout_, result, [&](Type type) { return out.undef(fn_.results.emplace_back(type)); });
  }

  for (const llvm::Argument& argument : source_.args()) {
    if (!argument.hasByValAttr()) {
      define_stored(argument, from_pieces(out, layout_, argument.getType(), [&](Type type) {
                      return receive_piece(out, assigner, type, argument.hasInRegAttr());
                    }));
      continue;
    }
    llvm::Type* type = argument.getParamByValType();
    const uint64_t bytes = allocated_bytes(layout_, type);
    const llvm::Align align = argument.getParamAlign().value_or(layout_.getABITypeAlign(type));
    MemoryRef copy = assigner.take_stack(out, bytes, align);
    if (align > kStackAlign) {
      const MemoryRef given = std::exchange(copy, in_scratch(new_slot(bytes, align), align));
      copy_bytes(out, copy, given, out.b32(bytes));
    }
    define_stored(argument,
                  out.keep(cast_address(out, copy.address, AddressSpace::scratch, byval_space(argument))));
  }
  if (source_.isVarArg()) variadic_arguments = receive_piece(out, assigner, Type::b64, false);

  fn_.convention = assigner.convention();
  Values parameters;
  assigner.append_in_order(parameters);
  for (const Value parameter : parameters) {
    fn_[parameter].payload = ir::Index(fn_.parameters.size());
    fn_.parameters.push_back(fn_[parameter].type);
  }
}

/// The arguments past the named ones lie in the caller's frame, each at a multiple of 4 bytes, where clang's
/// `va_arg` looks for them. Gives their flat address, which is passed last (LLVM's ExpandVariadics).
Value Translator::store_variadic_arguments(const llvm::CallInst& source) {
  const MemoryRef start = in_scratch(new_slot(0, kDwordAlign), kDwordAlign);
  uint64_t offset = 0;
  for (unsigned index = source.getFunctionType()->getNumParams(); index < source.arg_size(); ++index) {
    const llvm::Value* argument = source.getArgOperand(index);
    llvm::Type* pointee =
        source.isByValArgument(index) ? source.getParamByValType(index) : source.getParamByRefType(index);
    const uint64_t bytes = allocated_bytes(layout_, pointee != nullptr ? pointee : argument->getType());
    check_argument_bytes(std::max(offset, bytes));
    const MemoryRef place = offset_ref(out, start, offset);
    if (pointee != nullptr) {
      copy_bytes(out, place, load_ref(argument, source.getParamAlign(index).valueOrOne()), out.b32(bytes));
    } else {
      store_members(argument->getType(), place, stored(argument));
    }
    offset += align_up(bytes, 4);
  }
  fn_.slots[fn_[start.address].slot()].bytes = offset;
  return cast_address(out, start.address, AddressSpace::scratch, AddressSpace::flat);
}

void Translator::take_variadic_argument(const llvm::VAArgInst& source) {
  const MemoryRef list = memory_ref(source.getPointerOperand(), kDwordAlign);
  const MemoryRef next{load_value(out, list, {{64}})[0], {.space = AddressSpace::flat, .align_log2 = 2}};
  define_stored(source, load_members(source.getType(), next));
  const uint64_t bytes = align_up(allocated_bytes(layout_, source.getType()), 4);
  store_value(out, list, {{64}}, out.keep(out.offset_address(next.address, bytes)));
}

void Translator::make_call(const llvm::CallInst& source, Value callee) {
  const auto make_stack_address = [&] { return new_slot(0, kStackAlign); };
  ArgumentAssigner assigner(target, make_stack_address);
  llvm::Type* result = source.getType();
  std::optional<MemoryRef> result_memory;
  const bool is_returned = returned_call(layout_, *source.getParent()) == &source;
  if (is_returned && result_address_) {
    pass_piece(out, assigner, result_address_, false);
  } else if (returns_in_memory(layout_, result)) {
    const llvm::Align align = result_align(layout_, result);
    result_memory = in_scratch(new_slot(allocated_bytes(layout_, result), align), align);
    pass_piece(out, assigner, result_memory->address, false);
  }

  for (unsigned index = 0; index < source.getFunctionType()->getNumParams(); ++index) {
    const llvm::Value* argument = source.getArgOperand(index);
    if (source.isByValArgument(index)) {
      llvm::Type* type = source.getParamByValType(index);
      const uint64_t bytes = allocated_bytes(layout_, type);
      const llvm::MaybeAlign given = source.getParamAlign(index);
      byval_space(*argument);
      const MemoryRef copy = assigner.take_stack(out, bytes, given.value_or(layout_.getABITypeAlign(type)));
      copy_bytes(out, copy, load_ref(argument, given.valueOrOne()), out.b32(bytes));
      continue;
    }
    const bool in_reg = source.paramHasAttr(index, llvm::Attribute::InReg);
    std::optional<Sign> sign = extension(source.getAttributes().getParamAttrs(index));
    if (const llvm::Function* known = source.getCalledFunction(); known && !sign)
      sign = extension(known->getAttributes().getParamAttrs(index));
    to_pieces(out, layout_, argument->getType(), stored(argument), sign,
              [&](Value piece) { pass_piece(out, assigner, piece, in_reg); });
  }
  if (source.getFunctionType()->isVarArg())
    pass_piece(out, assigner, store_variadic_arguments(source), false);

  const ir::Convention convention = assigner.convention();
  if (const Value address = assigner.stack_address())
    fn_.slots[fn_[address].slot()].bytes = convention.stack_bytes;
  Values operands{callee};
  assigner.append_in_order(operands);

  // After a jump the callee finds its arguments where this function found its own. It is not known yet
  // whether the call will be one, so they go to both places.
  const bool fits = source.isMustTailCall() && convention.stack_bytes <= fn_.convention.stack_bytes;
  if (fits && convention.stack_bytes != 0) {
    copy_bytes(out, in_scratch(last_parameter(fn_), kStackAlign),
               in_scratch(assigner.stack_address(), kStackAlign), out.b32(convention.stack_bytes));
  }
  ir::InstFlags flags;
  flags.set(ir::Flag::tail, source.isTailCall() && (fits || convention.stack_bytes == 0) && !result_memory &&
                                !source.getFunctionType()->isVarArg());
  flags.set(ir::Flag::must_tail, source.isMustTailCall());
  flags.set(ir::Flag::cold, is_cold(source));
  const Value call = out.emit(Op::call, Type::none, operands, convention, flags);
  if (is_returned) {
    for (unsigned index = 0; index < fn_.results.size(); ++index)
      out.emit(Op::call_result, fn_.results[index], {call}, ir::Index(index));
    if (!result->isVoidTy())
      define_stored(source, from_pieces(out, layout_, result, [&](Type type) { return out.undef(type); }));
  }
  if (is_returned || result->isVoidTy()) return;
  define_stored(source, result_memory ? load_members(result, *result_memory) : take_results(result, call));
}

Parts Translator::take_results(llvm::Type* type, Value call) {
  // All results follow the call before any is converted. Converting undef only finds their types.
  Values results;
  from_pieces(out, layout_, type, [&](Type piece) { return results.emplace_back(out.undef(piece)); });
  for (unsigned index = 0; index < results.size(); ++index)
    results[index] = out.emit(Op::call_result, out.type_of(results[index]), {call}, ir::Index(index));
  unsigned next = 0;
  return from_pieces(out, layout_, type, [&](Type) { return results[next++]; });
}

void Translator::translate_return(const llvm::ReturnInst& source) {
  Values results;
  if (returned_call(layout_, *source.getParent()) != nullptr) {
    llvm::copy_if(fn_[out.block()].insts, std::back_inserter(results),
                  [&](Value value) { return fn_[value].op == Op::call_result; });
    results.erase(results.begin(), results.end() - fn_.results.size());
  } else if (const llvm::Value* value = source.getReturnValue()) {
    llvm::Type* type = value->getType();
    const Parts parts = stored(value);
    if (!result_address_) {
      to_pieces(out, layout_, type, parts, extension(source_.getAttributes().getRetAttrs()),
                [&](Value piece) { results.push_back(piece); });
    } else {
      store_members(type, in_scratch(result_address_, result_align(layout_, type)), parts);
    }
  }
  out.emit(Op::ret, Type::none, results);
}

// Each lane has its own scratch, so each keeps its own top of the stack, in a slot. The wave's stack
// pointer only rises: no stackrestore can then expose what a lane that is off still holds.

std::optional<MemoryRef> Translator::stack_top() {
  if (!std::exchange(looked_for_dynamic_allocas_, true) &&
      llvm::any_of(llvm::instructions(source_), is_dynamic_alloca)) {
    fn_.has_dynamic_stack = true;
    const ir::BlockId current = out.block();
    std::vector<Value> rest = std::exchange(fn_[ir::kEntry].insts, {});
    out.move_to(ir::kEntry);
    stack_top_ = in_scratch(new_slot(4, kDwordAlign), kDwordAlign);
    out.store(stack_top_->address, out.emit(Op::stack_pointer, Type::b32, {}), stack_top_->access);
    fn_[ir::kEntry].insts.insert(fn_[ir::kEntry].insts.end(), rest.begin(), rest.end());
    out.move_to(current);
  }
  return stack_top_;
}

Value Translator::grow_stack(const llvm::AllocaInst& source) {
  const auto round_up = [&](Value value, uint64_t align) {
    return out.with_constant(Op::bit_and, out.with_constant(Op::add, value, align - 1), ~(align - 1));
  };
  const MemoryRef top = stack_top().value_or(MemoryRef());
  const Value count = resize(out, scalar(source.getArraySize()), 32, Sign::zero).value();
  const Value bytes = out.with_constant(Op::mul, count, allocated_bytes(layout_, source.getAllocatedType()));
  Value start = out.load(Type::b32, top.address, top.access);
  if (source.getAlign() > kStackAlign) start = round_up(start, source.getAlign().value());
  const Value end = out.op(Op::add, {start, round_up(bytes, model::kStackAlign)});
  out.store(top.address, end, top.access);
  out.emit(Op::raise_stack, Type::none, {end});
  return start;
}

}  // namespace lanewise::frontend
