#include "frontend/llvm/lower_module.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

#include "frontend/llvm/types.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Nothing on a GPU unwinds, so an `invoke` always goes on at its normal successor.
void lower_invokes(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(block.getTerminator());
    if (invoke == nullptr) continue;
    llvm::SmallVector<llvm::OperandBundleDef, 1> bundles;
    invoke->getOperandBundlesAsDefs(bundles);
    const llvm::SmallVector<llvm::Value*> arguments(invoke->args());
    llvm::CallInst* call = llvm::CallInst::Create(invoke->getFunctionType(), invoke->getCalledOperand(),
                                                  arguments, bundles, "", invoke->getIterator());
    call->setCallingConv(invoke->getCallingConv());
    call->setAttributes(invoke->getAttributes());
    call->setDebugLoc(invoke->getDebugLoc());
    invoke->replaceAllUsesWith(call);
    llvm::BranchInst::Create(invoke->getNormalDest(), invoke->getIterator());
    invoke->getUnwindDest()->removePredecessor(&block);
    invoke->eraseFromParent();
  }
}

bool writes_registers(const llvm::Function& function) {
  return function.getIntrinsicID() == llvm::Intrinsic::write_register;
}

/// Writing exec by its name is the same as moving there in assembly.
void lower_exec_writes(llvm::Function& intrinsic) {
  const unsigned bits = intrinsic.getArg(1)->getType()->getScalarSizeInBits();
  for (llvm::User* user : llvm::make_early_inc_range(intrinsic.users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    const auto* node = llvm::dyn_cast<llvm::MDNode>(
        llvm::cast<llvm::MetadataAsValue>(call->getArgOperand(0))->getMetadata());
    if (node == nullptr || node->getNumOperands() != 1) continue;
    const auto is_named = [&](std::string_view name) { return node->getOperand(0).equalsStr(name); };
    const std::string_view name = bits == 64 ? "exec" : is_named("exec_hi") ? "exec_hi" : "exec_lo";
    if ((bits != 32 && bits != 64) || !is_named(name)) continue;
    llvm::Value* lanes = call->getArgOperand(1);
    auto* move = llvm::InlineAsm::get(llvm::FunctionType::get(call->getType(), {lanes->getType()}, false),
                                      format_text("s_mov_b{} {}, $0", bits, name), "s,~{memory}", true);
    llvm::CallInst::Create(move, {lanes}, "", call->getIterator())->setDebugLoc(call->getDebugLoc());
    call->eraseFromParent();
  }
}

bool may_be_null(const llvm::GlobalValue& symbol) {
  return symbol.hasExternalWeakLinkage() && symbol.getAddressSpace() != kLocalSpace;
}

bool may_be_redirected(const llvm::GlobalValue& symbol) {
  return llvm::isa<llvm::GlobalAlias>(symbol) && symbol.isInterposable() && !symbol.use_empty() &&
         symbol.getAddressSpace() != kLocalSpace;
}

/// Code finds a symbol by its distance, which cannot give null. So it loads this address from a variable, as
/// it would from a global offset table.
void load_address_of(llvm::GlobalValue& symbol) {
  llvm::convertUsersOfConstantsToInstructions(&symbol);
  llvm::GlobalVariable* entry = nullptr;
  for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(symbol.uses()))) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use->getUser());
    const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(user);
    if (user == nullptr || (call != nullptr && call->isCallee(use))) continue;
    if (entry == nullptr) {
      entry = new llvm::GlobalVariable(
          *symbol.getParent(), symbol.getType(), true, llvm::GlobalValue::InternalLinkage, &symbol,
          symbol.getName() + ".address", nullptr, llvm::GlobalValue::NotThreadLocal, kConstantSpace, true);
    }
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user))
      user = phi->getIncomingBlock(*use)->getTerminator();
    use->set(new llvm::LoadInst(symbol.getType(), entry, "", user->getIterator()));
  }
}

/// Uses of a weak alias must go by its name, as the linker may choose another definition. They get a
/// declaration whose name differs only by the prefix that no symbol table holds.
void refer_by_name(llvm::GlobalAlias& alias) {
  llvm::Module& module = *alias.getParent();
  const llvm::StringRef own = alias.getName();
  const std::string name = own.starts_with("\1") ? own.drop_front().str() : "\1" + own.str();
  constexpr auto kExternal = llvm::GlobalValue::ExternalLinkage;
  llvm::GlobalValue* declaration = nullptr;
  if (auto* type = llvm::dyn_cast<llvm::FunctionType>(alias.getValueType())) {
    declaration = llvm::Function::Create(type, kExternal, alias.getAddressSpace(), name, &module);
  } else {
    declaration =
        new llvm::GlobalVariable(module, alias.getValueType(), false, kExternal, nullptr, name, nullptr,
                                 llvm::GlobalValue::NotThreadLocal, alias.getAddressSpace());
  }
  // An alias of this alias names the definition here, whatever the linker chooses.
  alias.replaceUsesWithIf(alias.getAliasee(),
                          [](const llvm::Use& use) { return llvm::isa<llvm::GlobalAlias>(use.getUser()); });
  alias.replaceAllUsesWith(declaration);
}

bool needs_lowering(const Lowering& lowering) {
  const auto is_left_to_linker = [](const llvm::GlobalValue& symbol) {
    return may_be_null(symbol) || (llvm::isa<llvm::GlobalAlias>(symbol) && symbol.isInterposable());
  };
  return needs_printf_buffer(lowering) || has_constructors_or_bounds(lowering) ||
         llvm::any_of(
             lowering.module,
             [](const llvm::Function& fn) { return fn.hasPersonalityFn() || writes_registers(fn); }) ||
         (lowering.relocatable && llvm::any_of(lowering.module.global_values(), is_left_to_linker));
}

}  // namespace

void add_definitions(llvm::Module& module, const std::string& text) {
  module.getContext().setDiscardValueNames(false);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::SMDiagnostic error;
  if (llvm::LLParser(text, sources, error, &module, nullptr, module.getContext()).Run(false))
    fail("the module clashes with the code that its runtime needs: {}", std::string_view(error.getMessage()));
}

bool lower_module(Reader& reader, const Lowering& lowering) {
  if (!needs_lowering(lowering)) return false;
  llvm::Module& module = lowering.module;
  for (llvm::Function& function : module) {
    naming_errors(std::string_view(function.getName()), [&] { reader.load(function); });
    if (function.hasPersonalityFn()) lower_invokes(function);
  }
  for (llvm::Function& function : module) {
    if (writes_registers(function)) lower_exec_writes(function);
  }
  if (needs_printf_buffer(lowering)) lower_printf(lowering);
  lower_constructors(module);
  if (!lowering.relocatable) {
    gather_sections(module);
    return true;
  }
  for (llvm::GlobalAlias& alias : module.aliases()) {
    if (may_be_redirected(alias)) refer_by_name(alias);
  }
  for (llvm::GlobalObject& symbol : module.global_objects()) {
    if (may_be_null(symbol)) load_address_of(symbol);
  }
  return true;
}

}  // namespace lanewise::frontend
