#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace lanewise::frontend {

/// What a kernel's `noalias` arguments promise about the pointers that come from its arguments.
/// Costs: O(uses of those pointers), and nothing in a function with no such argument.
class Provenance {
 public:
  struct Origin {
    /// Each `noalias` argument has its own, and all other arguments share one. 0 is unknown.
    uint16_t alias_scope = 0;
    bool never_written = false;

    bool operator==(const Origin&) const = default;
  };

  explicit Provenance(const llvm::Function& function);

  Origin of(const llvm::Value* pointer) const { return origins_.lookup(pointer); }

 private:
  llvm::DenseMap<const llvm::Value*, Origin> origins_;
};

}  // namespace lanewise::frontend
