#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm/locations.h"
#include "ir/module.h"

namespace lanewise::frontend {

/// A variable through which kernels enqueue a kernel.
inline bool is_enqueue_handle(const llvm::GlobalValue& symbol) {
  return llvm::isa<llvm::GlobalVariable>(symbol) &&
         std::string_view(symbol.getSection()) == kEnqueueHandleSection;
}

/// Numbers the functions and variables of a module as they are first named. The lists are also the
/// work that is left: whatever has a number must be translated.
class Symbols {
 public:
  explicit Symbols(bool relocatable) : relocatable_(relocatable) {}

  /// These throw `Error` for a symbol that the module does not define, unless it is relocatable.
  ir::FunctionId id(const llvm::Function& function);
  ir::GlobalId id(const llvm::GlobalVariable& variable);
  /// For a function whose address is used other than to call it.
  ir::FunctionId escaping_id(const llvm::Function& function);

  /// Whether the symbol's address is null, because it is weak and nothing defines it.
  bool is_null(const llvm::GlobalValue& symbol) const {
    return !relocatable_ && symbol.hasExternalWeakLinkage();
  }
  /// Whether another object defines it.
  bool is_external(const llvm::GlobalValue& symbol) const {
    return relocatable_ && symbol.isDeclarationForLinker();
  }

  /// Gives an `ir::Function` or `ir::Global` the linkage of its source.
  template <typename Symbol>
  void set_linkage(const llvm::GlobalValue& source, Symbol& symbol) const {
    symbol.is_external = is_external(source);
    symbol.is_hidden = relocatable_ && source.hasHiddenVisibility() && !is_enqueue_handle(source);
    symbol.linkage = linkage_of(source);
  }
  Linkage linkage_of(const llvm::GlobalValue& symbol) const;

  bool is_relocatable() const { return relocatable_; }

  IdVector<ir::FunctionId, llvm::Function*> functions;
  IdVector<ir::GlobalId, const llvm::GlobalVariable*> variables;
  std::vector<ir::FunctionId> escaping;
  IdVector<ir::AssemblyId, ir::Assembly> assemblies;
  Locations locations;

 private:
  bool relocatable_;
  llvm::DenseMap<const llvm::GlobalValue*, uint32_t> ids_;
};

/// The name in the code object.
std::string symbol_name(const llvm::GlobalValue& symbol, uint32_t id);

/// What an alias, a `dso_local_equivalent` or a `no_cfi` has the address of. Null for any other constant.
const llvm::Constant* stands_for(const llvm::Constant& constant);

/// The address of a block is only compared and branched to, so any number but null will do.
inline uint32_t block_address(const llvm::BasicBlock& block) { return block.getNumber() + 1; }

/// Whether a linker gathers its section between two symbols: that is so for the arrays of constructors and
/// destructors, and for a section whose name is a C identifier.
bool is_gathered(const llvm::GlobalVariable& variable);

/// An LDS variable whose size the launch gives.
bool is_dynamic_lds(const llvm::GlobalVariable& variable);

/// The address that `!absolute_symbol` gives an LDS variable.
std::optional<uint32_t> lds_address(const llvm::GlobalVariable& variable);

/// What an alias names, and how far into it. Throws `Error` unless that is an offset from a variable, or
/// the start of a function.
std::pair<const llvm::GlobalObject*, uint64_t> alias_target(const llvm::GlobalAlias& alias);

/// Costs: O(bytes of the initial value up to the last that is not zero).
ir::Global translate_variable(const llvm::GlobalVariable& variable, Symbols& symbols);

}  // namespace lanewise::frontend
