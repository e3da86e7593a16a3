#include "frontend/llvm/lds_tags.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "frontend/llvm/kernel.h"

namespace lanewise::frontend {
namespace {

constexpr unsigned kLdsSpace = 3;
constexpr unsigned kBits = 64;
/// The LDS that the launch adds: variables of no size start there, and pointer arguments lead there.
constexpr uint64_t kLaunchMemory = 1;
/// The pointers that the search for an access's variables visits. The bound is arbitrary, and limits the
/// time.
constexpr unsigned kMostPointers = 48;

bool loads_into_lds(const llvm::Module& module) {
  constexpr const char* kNames[] = {"llvm.amdgcn.global.load.lds",
                                    "llvm.amdgcn.load.to.lds.p1",
                                    "llvm.amdgcn.load.to.lds.p7",
                                    "llvm.amdgcn.raw.buffer.load.lds",
                                    "llvm.amdgcn.raw.ptr.buffer.load.lds",
                                    "llvm.amdgcn.struct.buffer.load.lds",
                                    "llvm.amdgcn.struct.ptr.buffer.load.lds"};
  return llvm::any_of(kNames, [&](const char* name) { return module.getFunction(name) != nullptr; });
}

bool points_to_lds(const llvm::Value* value) {
  return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == kLdsSpace;
}

llvm::ArrayRef<llvm::MDOperand> listed(const llvm::Instruction& access, unsigned kind) {
  const llvm::MDNode* list = access.getMetadata(kind);
  return list != nullptr ? list->operands() : llvm::ArrayRef<llvm::MDOperand>();
}

}  // namespace

// Scopes say nothing of two calls of one function, so one that may be inlined gets no tags. Nor does one that
// may become part of a loop of tail calls.
LdsTags::LdsTags(const llvm::Function& source, ir::Function& fn)
    : fn_(fn),
      is_enabled_((is_kernel(source) || source.hasFnAttribute(llvm::Attribute::NoInline)) &&
                  loads_into_lds(*source.getParent()) && llvm::none_of(source, [](const auto& block) {
                    return block.getTerminatingMustTailCall();
                  })) {
  if (!is_enabled_) return;
  for (const llvm::Instruction& instruction : llvm::instructions(source)) {
    if (instruction.hasMetadataOtherThanDebugLoc() &&
        llvm::any_of(instruction.operand_values(), points_to_lds))
      number_scopes(instruction);
  }
}

void LdsTags::number_scopes(const llvm::Instruction& access) {
  for (const llvm::MDOperand& scope : listed(access, llvm::LLVMContext::MD_alias_scope)) {
    if (scopes_.size() < kBits) scopes_.try_emplace(scope.get(), scopes_.size());
  }
}

std::optional<unsigned> LdsTags::bit_of(const llvm::Metadata* scope) const {
  const auto found = scopes_.find(scope);
  return found != scopes_.end() ? std::optional(found->second) : std::nullopt;
}

/// 0 unless it is an object that no other overlaps. Objects may share a bit, which only loses precision.
uint64_t LdsTags::variable_bit(const llvm::Value* object) {
  if (!points_to_lds(object)) return 0;
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(object)) {
    if (!is_kernel(*argument->getParent())) return 0;
    if (!argument->hasNoAliasAttr()) return kLaunchMemory;
  } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object)) {
    if (variable->isAbsoluteSymbolRef() || !variable->getValueType()->isSized()) return 0;
    if (variable->getDataLayout().getTypeAllocSize(variable->getValueType()).isZero()) return kLaunchMemory;
  } else {
    return 0;
  }
  const unsigned number = variables_.try_emplace(object, variables_.size()).first->second;
  return uint64_t{1} << (1 + number % (kBits - 1));
}

uint64_t LdsTags::variables_of(const llvm::Value* pointer) {
  uint64_t variables = 0;
  llvm::SmallSetVector<const llvm::Value*, 16> reached;
  reached.insert(pointer);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached.size() > kMostPointers) return 0;
    const llvm::Value* value = reached[next];
    if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(value)) {
      reached.insert(llvm::cast<llvm::User>(value)->getOperand(0));
    } else if (llvm::isa<llvm::PHINode, llvm::SelectInst>(value)) {
      for (const llvm::Value* source : llvm::cast<llvm::User>(value)->operand_values())
        if (source->getType()->isPointerTy()) reached.insert(source);
    } else if (const uint64_t bit = variable_bit(value)) {
      variables |= bit;
    } else {
      return 0;
    }
  }
  return variables;
}

/// A domain is left out if one of its scopes has no bit.
std::vector<uint64_t> LdsTags::scopes_of(const llvm::Instruction& access) const {
  llvm::SmallMapVector<const llvm::Metadata*, uint64_t, 4> domains;
  llvm::SmallVector<const llvm::Metadata*> incomplete;
  for (const llvm::MDOperand& scope : listed(access, llvm::LLVMContext::MD_alias_scope)) {
    const llvm::Metadata* domain = llvm::cast<llvm::MDNode>(scope.get())->getOperand(1).get();
    if (const std::optional<unsigned> bit = bit_of(scope.get())) {
      domains[domain] |= uint64_t{1} << *bit;
    } else {
      incomplete.push_back(domain);
    }
  }
  std::vector<uint64_t> sets;
  for (const auto& [domain, scopes] : domains)
    if (!llvm::is_contained(incomplete, domain)) sets.push_back(scopes);
  return sets;
}

void LdsTags::tag(uint16_t& alias_scope, const llvm::Instruction& access, const llvm::Value* pointer) {
  if (!is_enabled_ || !points_to_lds(pointer)) return;
  ir::LdsTag tag{.variables = variables_of(pointer), .scopes = scopes_of(access)};
  for (const llvm::MDOperand& scope : listed(access, llvm::LLVMContext::MD_noalias)) {
    if (const std::optional<unsigned> bit = bit_of(scope.get())) tag.noalias |= uint64_t{1} << *bit;
  }
  if (tag == ir::LdsTag() || numbers_.size() == kMaxLdsRecords) return;
  const auto [entry, is_new] = numbers_.try_emplace(tag, kFirstLdsRecord + numbers_.size());
  if (is_new) fn_.lds_tags.push_back(std::move(tag));
  alias_scope = entry->second;
}

}  // namespace lanewise::frontend
