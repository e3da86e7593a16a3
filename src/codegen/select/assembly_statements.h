#pragma once

#include <vector>

#include "codegen/select/named_registers.h"
#include "codegen/select/structurize/plan.h"
#include "codegen/select/structurize/value_map.h"
#include "ir/module.h"
#include "isa/statement.h"

namespace lanewise::codegen {

/// Selects statements of inline assembly, and follows an exec that one of them leaves for the next.
///
/// The compiler's own arithmetic, copies and spills must run in all of a block's lanes. So such an exec is
/// kept as a value, and is in force only within later assembly and around each operation that has an effect
/// or sees other lanes. That lasts until assembly sets a mask from outside, as a restore does, or the block
/// ends. Then it becomes the wave's.
class AssemblySelector {
 public:
  AssemblySelector(const ir::Module& module, const ir::Function& source, const WavePlan& plan,
                   ValueMap& values, mir::Builder& builder)
      : module_(module), source_(source), plan_(plan), values_(values), b_(builder) {}

  /// For the three kinds of assembly and for `assembly_result`.
  void select(ir::Value value);

  bool holds_exec() const { return !exec_.is_off(); }
  /// Puts that exec around the instructions of `inst`, which start at this position in the block, if it
  /// matters to them.
  void apply_exec(const ir::Inst& inst, size_t first);
  /// Before a block's terminator: it becomes the wave's, as in llc's code.
  void release_exec();

 private:
  bool lanes_may_wait(ir::BlockId block) const;
  void select_opaque(const ir::Inst& inst, std::span<const isa::Issue> issues, std::vector<isa::Reg> outputs,
                     NamedRegisters& registers);
  mir::Inst& set_exec(const mir::Operand& lanes);

  const ir::Module& module_;
  const ir::Function& source_;
  const WavePlan& plan_;
  ValueMap& values_;
  mir::Builder& b_;
  std::vector<mir::Operand> outputs_;  // Of the last statement.
  mir::Operand exec_;                  // Off unless assembly has left one.
  mir::Operand own_lanes_;             // The block's.
  mir::Operand common_lanes_;          // Those in both.
  bool is_widened_ = false;
  bool has_changed_exec_ = false;  // The wave's own may no longer be what the control flow gave it.
};

}  // namespace lanewise::codegen
