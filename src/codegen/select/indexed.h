#pragma once

#include "codegen/select/indexed_access.h"
#include "codegen/select/structurize/plan.h"
#include "codegen/select/structurize/value_map.h"

namespace lanewise::codegen {

/// Selects accesses to arrays in registers, where that is cheaper than their selects: as indexed moves if all
/// lanes agree on the index, and a divergent read as a tree. docs/indexed-registers.md has the sequences.
/// They give what the selects would for any index, and the selects are left as dead code.
class IndexedSelector {
 public:
  IndexedSelector(const ir::Function& source, const WavePlan& plan, ValueMap& values, mir::Builder& builder)
      : source_(source), plan_(plan), values_(values), b_(builder) {}

  /// Must see every select of a block, in order. Gives whether it has defined this one.
  bool select(ir::Value value);

 private:
  void start_access(ir::Value first);
  /// Gives whether `results_` has a register for the select, in a bank that suits it.
  bool define(size_t position);

  const ir::Function& source_;
  const WavePlan& plan_;
  ValueMap& values_;
  mir::Builder& b_;
  ir::BlockId block_;
  std::span<const ir::Value> rest_;  // Of that block, from the access on.
  IndexedAccess access_;
  size_t next_ = 0;  // In its selects.
  /// By select from the first result on, once the access is emitted.
  std::vector<std::vector<mir::Operand>> results_;
};

}  // namespace lanewise::codegen
