#include "frontend/llvm/newer_ir.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "frontend/llvm/newer_intrinsics.h"

namespace lanewise::frontend {
namespace {

void for_each_instruction(llvm::Module& module, auto visit) {
  for (llvm::Function& function : module) llvm::for_each(llvm::instructions(function), visit);
}

/// LLVM 24 put a flag after the name of a scope's domain: whether its scopes are disjoint. That only
/// promises. `domains` has the replacement of each that was met.
void drop_domain_flags(const llvm::MDNode* scopes,
                       llvm::DenseMap<const llvm::MDNode*, llvm::MDNode*>& domains) {
  if (scopes == nullptr) return;
  for (const llvm::MDOperand& operand : scopes->operands()) {
    auto* scope = llvm::dyn_cast_or_null<llvm::MDNode>(operand);
    if (scope == nullptr || scope->getNumOperands() < 2) continue;
    const auto* domain = llvm::dyn_cast_or_null<llvm::MDNode>(scope->getOperand(1));
    if (domain == nullptr || domain->getNumOperands() < 2 ||
        !llvm::isa_and_nonnull<llvm::ConstantAsMetadata>(domain->getOperand(1)))
      continue;
    llvm::LLVMContext& context = scope->getContext();
    llvm::MDNode*& plain = domains[domain];
    if (plain == nullptr) plain = llvm::MDNode::getDistinct(context, {llvm::MDString::get(context, "")});
    scope->replaceOperandWith(1, plain);
  }
}

}  // namespace

std::string take_subarchitecture(llvm::Module& module) {
  llvm::Triple triple = module.getTargetTriple();
  llvm::StringRef name = triple.getArchName();
  if (!name.consume_front("amdgpu")) return {};
  std::string version = name.str();
  triple.setArch(llvm::Triple::amdgcn);
  if (triple.getOS() == llvm::Triple::AMDHSA) module.setTargetTriple(triple);
  return version;
}

void rewrite_newer_ir(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    // It lost its value, and now says "true" by being there.
    constexpr llvm::StringLiteral kUniform = "uniform-work-group-size";
    if (function.hasFnAttribute(kUniform) && function.getFnAttribute(kUniform).getValueAsString().empty())
      function.addFnAttr(kUniform, "true");
    if (function.isIntrinsic() && function.isDeclaration()) rewrite_newer_intrinsic(function);
  }
  // Its entries have a new form, and nothing reads them.
  if (llvm::NamedMDNode* types = module.getNamedMetadata("llvm.errno.tbaa")) types->eraseFromParent();

  constexpr llvm::StringLiteral kIgnoreDenormals = "atomic.ignore.denormal.mode";
  llvm::SmallVector<llvm::StringRef, 64> kinds;
  module.getMDKindNames(kinds);
  if (!llvm::is_contained(kinds, kIgnoreDenormals)) return;
  for_each_instruction(module, [&](llvm::Instruction& instruction) {
    if (llvm::MDNode* node = instruction.isAtomic() ? instruction.getMetadata(kIgnoreDenormals) : nullptr)
      instruction.setMetadata("amdgpu.ignore.denormal.mode", node);
  });
}

bool rewrite_rejected_metadata(llvm::Module& module) {
  llvm::DenseMap<const llvm::MDNode*, llvm::MDNode*> domains;
  for_each_instruction(module, [&](llvm::Instruction& instruction) {
    drop_domain_flags(instruction.getMetadata(llvm::LLVMContext::MD_alias_scope), domains);
    drop_domain_flags(instruction.getMetadata(llvm::LLVMContext::MD_noalias), domains);
    const auto* declaration = llvm::dyn_cast<llvm::NoAliasScopeDeclInst>(&instruction);
    if (declaration == nullptr || declaration->arg_size() != 1) return;
    if (const auto* list = llvm::dyn_cast<llvm::MetadataAsValue>(declaration->getArgOperand(0)))
      drop_domain_flags(llvm::dyn_cast<llvm::MDNode>(list->getMetadata()), domains);
  });
  return !domains.empty();
}

}  // namespace lanewise::frontend
