// A function's arguments, control flow and calls.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/attributes.h"
#include "frontend/llvm/check_settings.h"
#include "frontend/llvm/decided_branches.h"
#include "frontend/llvm/kernel.h"
#include "frontend/llvm/translator.h"
#include "ir/idioms.h"
#include "isa/register.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"
#include "target/model/launch.h"

namespace lanewise::frontend {
namespace {

constexpr uint8_t kKernargAlignLog2 = std::countr_zero(model::kKernargAlign);

/// Whether a call may name one type where the definition has the other. HIP's headers declare an integer
/// where the device library's `__ockl_dm_alloc` returns a pointer, and both travel in the same registers.
bool travel_alike(const llvm::DataLayout& layout, llvm::Type* one, llvm::Type* other) {
  const auto is_word = [&](llvm::Type* type) {
    return (type->isIntOrPtrTy() || type->isFloatingPointTy()) && layout.getTypeSizeInBits(type) <= 64;
  };
  return one == other ||
         (is_word(one) && is_word(other) && layout.getTypeSizeInBits(one) == layout.getTypeSizeInBits(other));
}

bool matches_definition(const llvm::CallInst& call, const llvm::Function& callee) {
  const llvm::FunctionType* defined = callee.getFunctionType();
  return defined->isVarArg() == call.getFunctionType()->isVarArg() &&
         std::ranges::equal(defined->subtypes(), call.getFunctionType()->subtypes(),
                            std::bind_front(travel_alike, std::cref(callee.getDataLayout())));
}

}  // namespace

Translator::Translator(const llvm::Function& source, ir::Function& fn, Symbols& symbols, Target target,
                       const LlvmOptions& options)
    : out(fn, target),
      lds_tags(source, fn),
      target(target),
      options(options),
      source_(source),
      layout_(source.getDataLayout()),
      fn_(fn),
      symbols_(symbols),
      provenance_(source),
      decides_branches_(has_library_constants(*source.getParent())) {}

Summary Translator::run(size_t size) {
  values_.reserve(size + source_.arg_size());
  fn_.insts.reserve(2 * size);
  const TargetChoice named = named_features(source_);
  causes.collect([&] { read_attributes(source_, named, target, options, fn_); });
  const Setting asked = options.target.trap_handler;
  has_trap_handler_ = (asked != Setting::any ? asked : named.trap_handler) != Setting::off;
  if (source_.isDeclaration()) {
    // Only a `dontcall-error` function gets here without a body. Each call of it is either removed as dead or
    // reported, so this stand-in never runs.
    out.move_to(out.add_block());
    take_parameters();
    out.emit(Op::unreachable, Type::none, {});
    return {};
  }
  const std::vector<const llvm::BasicBlock*> order = order_blocks();
  if (is_kernel(source_)) {
    start_kernel();
  } else {
    take_parameters();
  }
  for (const llvm::BasicBlock* block : order) {
    out.move_to(block_for(block));
    for (const llvm::Instruction& instruction : *block) {
      fn_.location = symbols_.locations.of(instruction);
      translate_or_refuse(instruction);
    }
    ended_block_.resize(fn_.blocks.size());
    ended_block_[out.block()] = block->getNumber();
  }
  if (!causes.empty()) return {};
  fn_.location = {};
  incoming_.resize(blocks_.size());
  for (const llvm::BasicBlock* block : order) close_phis(*block);
  if (ir::aperture_source(target, options.code_object_version) == ir::ImplicitInput::implicitarg_ptr &&
      ir::may_read_aperture(fn_))
    summary.needs.set(Need::hidden_arguments);
  if (summary.needs.has(Need::hidden_arguments))
    summary.hidden_words = options.infer_hidden_arguments ? hidden_words_read(source_) : kAllHiddenWords;
  for (const auto& [code, slot] : named_registers_) {
    if (code < isa::kVcc.code) summary.needs.set(Need::named_sgprs);
    if (code >= isa::Reg::kFirstVgpr) summary.needs.set(Need::named_vgprs);
  }
  describe_function();
  return std::move(summary);
}

const llvm::BasicBlock* Translator::only_successor(const llvm::Instruction& instruction) const {
  return decides_branches_ ? decided_successor(instruction) : nullptr;
}

/// Makes a block for each reachable one, and lists them in reverse postorder, so definitions come before
/// uses.
std::vector<const llvm::BasicBlock*> Translator::order_blocks() {
  blocks_.resize(source_.getMaxBlockNumber());
  std::vector<const llvm::BasicBlock*> order;
  std::vector<std::pair<const llvm::BasicBlock*, unsigned>> path{{&source_.getEntryBlock(), 0}};
  const auto mark_reached = [&](const llvm::BasicBlock* block) { blocks_[block->getNumber()] = ir::kEntry; };
  mark_reached(&source_.getEntryBlock());
  while (!path.empty()) {
    auto& [block, visited] = path.back();
    const llvm::Instruction* terminator = block->getTerminator();
    const llvm::BasicBlock* only = only_successor(*terminator);
    if (visited == (only != nullptr ? 1 : terminator->getNumSuccessors())) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    const llvm::BasicBlock* successor = only != nullptr ? only : terminator->getSuccessor(visited);
    ++visited;
    if (!block_for(successor)) {
      mark_reached(successor);
      path.emplace_back(successor, 0);
    }
  }
  fn_.blocks.reserve(order.size());
  for (const llvm::BasicBlock& block : source_)
    if (block_for(&block)) blocks_[block.getNumber()] = out.add_block();
  std::ranges::reverse(order);
  return order;
}

void Translator::start_kernel() {
  // A runtime finds a kernel by its name, whatever its linkage.
  fn_.linkage = symbols_.linkage_of(source_) == Linkage::weak ? Linkage::weak : Linkage::exported;
  load_kernel_arguments(fn_.kernel.emplace(describe_kernel(source_)).signature);
  // Once LLVM has lowered LDS, this variable marks the start of what the launch sizes. Callees find it in a
  // table, so no instruction need name it.
  const std::string marker = format_text("llvm.amdgcn.{}.dynlds", std::string_view(source_.getName()));
  if (const llvm::GlobalVariable* variable = source_.getParent()->getNamedGlobal(marker)) stored(variable);
}

void Translator::load_kernel_arguments(const KernelSignature& signature) {
  if (llvm::all_of(source_.args(), [](const llvm::Argument& argument) { return argument.use_empty(); }))
    return;
  const MemoryRef segment{
      out.emit(Op::kernarg_ptr, Type::b64, {}),
      {.space = AddressSpace::constant, .align_log2 = kKernargAlignLog2, .flags = AccessFlag::invariant}};
  for (const llvm::Argument& argument : source_.args()) {
    if (argument.use_empty()) continue;
    if (is_hidden_argument(argument)) {
      if (options.code_object_version == 4) fail("an amdgpu-hidden-argument needs code object version 5");
      summary.needs.set(Need::hidden_arguments);
    }
    const uint32_t start = argument_offset(argument, signature);
    if (argument.hasByRefAttr()) {
      if (shape_of(argument.getType()).bits() != 64)
        fail("a kernel's byref argument must be in the constant address space");
      define_stored(argument, out.keep(out.offset_address(segment.address, start)));
      continue;
    }
    const std::span<Value> parts = out.allocate(stored_count(argument.getType()));
    auto next = parts.begin();
    for_each_leaf(layout_, argument.getType(), [&](Shape shape, uint64_t offset) {
      const unsigned skipped = (start + offset) % 4;
      const MemoryRef from = offset_ref(out, segment, start + offset - skipped);
      if (skipped == 0 && shape.bits() % 32 == 0) {
        next = std::ranges::copy(load_value(out, from, shape), next).out;
      } else {
        const Parts dwords =
            load_value(out, from, {{32}, static_cast<uint32_t>(divide_up(skipped + shape.bytes(), 4))});
        next = std::ranges::copy(from_dwords(out, shape, bit_range(out, dwords, 8 * skipped, shape.bits())),
                                 next)
                   .out;
      }
    });
    define_stored(argument, parts);
  }
}

void Translator::translate_instruction(const llvm::Instruction& source) {
  using llvm::cast;
  using llvm::Instruction;
  if (const llvm::BasicBlock* only = only_successor(source)) return out.jump(block_for(only));
  switch (source.getOpcode()) {
    case Instruction::PHI: return open_phi(cast<llvm::PHINode>(source));
    case Instruction::Call: return translate_call(cast<llvm::CallInst>(source));
    case Instruction::CallBr:
      return naming_errors("inline assembly", [&] { translate_assembly(cast<llvm::CallBrInst>(source)); });
    case Instruction::Alloca: return translate_alloca(cast<llvm::AllocaInst>(source));
    case Instruction::Load: return translate_load(cast<llvm::LoadInst>(source));
    case Instruction::Store: return translate_store(cast<llvm::StoreInst>(source));
    case Instruction::AtomicRMW: return translate_atomic(cast<llvm::AtomicRMWInst>(source));
    case Instruction::AtomicCmpXchg: return translate_compare_swap(cast<llvm::AtomicCmpXchgInst>(source));
    case Instruction::Fence: return translate_fence(cast<llvm::FenceInst>(source));
    case Instruction::Switch: return translate_switch(cast<llvm::SwitchInst>(source));
    case Instruction::IndirectBr: return translate_indirect_branch(cast<llvm::IndirectBrInst>(source));
    case Instruction::VAArg: return take_variadic_argument(cast<llvm::VAArgInst>(source));
    case Instruction::Br: {
      const auto& branch = cast<llvm::BranchInst>(source);
      if (branch.isUnconditional()) return out.jump(block_for(branch.getSuccessor(0)));
      return out.branch(scalar(branch.getCondition()).value(), block_for(branch.getSuccessor(0)),
                        block_for(branch.getSuccessor(1)));
    }
    case Instruction::Ret: return translate_return(cast<llvm::ReturnInst>(source));
    case Instruction::Unreachable: out.emit(Op::unreachable, Type::none, {}); return;
    default: return translate_operator(cast<llvm::Operator>(source));
  }
}

void Translator::translate_switch(const llvm::SwitchInst& source) {
  const Scalar selector = scalar(source.getCondition());
  const std::span<Value> operands = out.allocate(1 + source.getNumCases());
  // Past 64 bits, the switch is on the number of the case that matches.
  operands[0] = selector.element.wide() ? out.b32(0) : extended(out, selector, Sign::zero)[0];
  for (const auto& option : source.cases()) {
    const unsigned position = 1 + option.getCaseIndex();
    if (selector.element.wide()) {
      operands[position] = out.b32(position);
      const Value matches =
          integer_compare(out, ir::IntPredicate::eq, selector, scalar(option.getCaseValue()));
      operands[0] = out.select(matches, operands[position], operands[0]);
    } else {
      operands[position] = out.constant(out.type_of(operands[0]), option.getCaseValue()->getZExtValue());
    }
  }
  out.emit(Op::multiway, Type::none, operands);
  for (const llvm::BasicBlock* successor : llvm::successors(&source))
    fn_.add_edge(out.block(), block_for(successor));
}

/// A switch on the numbers that stand for the addresses of blocks.
void Translator::translate_indirect_branch(const llvm::IndirectBrInst& source) {
  const llvm::SmallSetVector<const llvm::BasicBlock*, 8> targets(llvm::succ_begin(&source),
                                                                 llvm::succ_end(&source));
  if (targets.empty()) return static_cast<void>(out.emit(Op::unreachable, Type::none, {}));
  const Value address = resize(out, scalar(source.getAddress()), 32, Sign::zero).value();
  out.emit(Op::multiway, Type::none, out.generate(targets.size(), [&](unsigned i) {
    return i == 0 ? address : out.b32(block_address(*targets[i]));
  }));
  for (const llvm::BasicBlock* successor : targets) fn_.add_edge(out.block(), block_for(successor));
}

void Translator::translate_call(const llvm::CallInst& source) {
  check_call_settings(source, options.relocatable);
  if (const auto* declaration = llvm::dyn_cast<llvm::NoAliasScopeDeclInst>(&source)) {
    // The verifier lets it list only one scope.
    if (const std::optional<unsigned> bit = lds_tags.bit_of(declaration->getScopeList()->getOperand(0)))
      out.emit(Op::declare_scope, Type::none, {}, ir::Index{*bit});
  }
  if (source.isInlineAsm()) return naming_errors("inline assembly", [&] { translate_assembly(source); });
  const llvm::Value* called = source.getCalledOperand()->stripPointerCasts();
  while (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(called))
    called = alias->getAliasee()->stripPointerCasts();
  const auto* callee = llvm::dyn_cast<llvm::Function>(called);
  if (callee == nullptr || !callee->isIntrinsic()) return call_function(source, callee);
  const llvm::Intrinsic::ID intrinsic = callee->getIntrinsicID();
  if (intrinsic == llvm::Intrinsic::fabs && is_long_float(source.getType()))
    return change_long_sign(source, Op::fabs);
  if (intrinsic == llvm::Intrinsic::copysign && is_long_float(source.getType()))
    return change_long_sign(source, Op::fcopysign);
  llvm::for_each(callee->getFunctionType()->subtypes(), require_no_long_float);
  if (!translate_by_attributes(source)) translate_intrinsic(*this, source);
}

/// Gives false unless the call is of an intrinsic whose meaning attributes or metadata have set.
bool Translator::translate_by_attributes(const llvm::CallInst& source) {
  namespace id = llvm::Intrinsic;
  const id::ID intrinsic = source.getIntrinsicID();
  if (intrinsic == id::amdgcn_lds_kernel_id) {
    define_stored(source, out.keep(out.emit(Op::kernel_id, Type::b32, {})));
    return true;
  }
  if (intrinsic != id::trap && intrinsic != id::ubsantrap && intrinsic != id::debugtrap) return false;
  if (const llvm::StringRef name = source.getFnAttr("trap-func-name").getValueAsString(); !name.empty()) {
    const llvm::Function* handler = source_.getParent()->getFunction(name);
    if (handler == nullptr)
      fail("the function '{}' that trap-func-name names is not in the module", std::string_view(name));
    call_function(source, handler);
    return true;
  }
  if (!has_trap_handler_ && intrinsic != id::debugtrap)
    out.emit(Op::machine_ordered, Type::none, {}, isa::Request{.op = isa::Op::s_endpgm});
  return !has_trap_handler_;
}

/// `callee` is null for an indirect call.
void Translator::call_function(const llvm::CallInst& source, const llvm::Function* callee) {
  if (source.isMustTailCall() && source_.isVarArg())
    fail("passing on variadic arguments by a musttail call is not supported");
  if (callee != nullptr && is_kernel(*callee))
    fail("the call to the kernel '{}' is not supported", std::string_view(callee->getName()));
  const bool is_direct =
      callee != nullptr && !symbols_.is_null(*callee) && matches_definition(source, *callee);
  const ir::FunctionId id = summary.callees.emplace_back(is_direct ? symbols_.id(*callee) : ir::FunctionId());
  Value target = is_direct ? out.emit(Op::function_address, Type::b64, {}, id)
                           : scalar(source.getCalledOperand()).value();
  // Where the types differ, the callee finds what the convention leaves in its registers. No pass looks
  // through a freeze, so none pairs the arguments with the parameters.
  if (callee != nullptr && !is_direct) target = out.op(Op::freeze, {target});
  if (out.type_of(target) != Type::b64) fail("a call through a 32-bit pointer is not supported");
  make_call(source, target);
}

void Translator::open_phi(const llvm::PHINode& source) {
  types_.clear();
  append_stored_types(layout_, source.getType(), types_);
  define_stored(source, out.generate(types_.size(), [&](unsigned i) { return out.open_phi(types_[i]); }));
}

/// Any code that the value needs goes before the block's terminator.
Parts Translator::stored_at_end(const llvm::Value* value, ir::BlockId block) {
  const Value terminator = fn_[block].terminator();
  fn_[block].insts.pop_back();
  out.move_to(block);
  const Parts parts = stored(value);
  fn_[block].insts.push_back(terminator);
  return parts;
}

void Translator::close_phis(const llvm::BasicBlock& block) {
  const std::vector<ir::BlockId>& predecessors = fn_[block_for(&block)].predecessors;
  llvm::SmallVector<Parts, 4> inputs(predecessors.size());
  llvm::SmallVector<Value, 4> operands(predecessors.size());
  for (const llvm::PHINode& phi : block.phis()) {
    for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i)
      incoming_[phi.getIncomingBlock(i)->getNumber()] = phi.getIncomingValue(i);
    for (size_t edge = 0; edge < predecessors.size(); ++edge) {
      const ir::BlockId from = predecessors[edge];
      const bool repeats = edge != 0 && from == predecessors[edge - 1];
      inputs[edge] = repeats ? inputs[edge - 1] : stored_at_end(incoming_[ended_block_[from]], from);
    }
    const Parts parts = find(&phi).parts;
    for (size_t part = 0; part < parts.size(); ++part) {
      std::ranges::transform(inputs, operands.begin(), [&](Parts input) { return input[part]; });
      fn_.set_operands(parts[part], operands);
    }
  }
}

}  // namespace lanewise::frontend
