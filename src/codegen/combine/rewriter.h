#pragma once

#include <optional>

#include "mir/analysis/dead_code.h"
#include "mir/builder.h"

namespace lanewise::codegen {

/// What an instruction is to become. Its first def stays.
struct Replacement {
  isa::Op op;
  std::span<const mir::Operand> uses;
  isa::Form form = isa::Form::native;
  isa::Modifiers modifiers;
  /// Whether a constant that the instruction cannot hold may be put in a register, shared with others.
  bool may_copy_constant = false;
};

/// What every fold needs as the walk goes down the function: the defs of values, how many uses they have
/// left, and a way to replace an instruction that keeps to the processor's operand rules.
class Rewriter {
 public:
  explicit Rewriter(mir::Function& function);

  mir::Function& fn;

  /// Empties the block and returns its instructions. Each is then visited, perhaps changed, and kept.
  std::span<mir::Inst* const> enter(mir::BlockId block);
  void keep(mir::Inst& inst);

  /// Removes what the folds left unused.
  void finish();

  /// Of the instruction being visited, in the whole function.
  uint32_t position() const { return position_; }
  const mir::Definition& definition(mir::Value value) const { return definitions_[value]; }

  /// Whether the walk has passed a v_cvt_f32_f16, or DPP, without which some folds need not look.
  bool has_kept_widening() const { return has_kept_widening_; }
  bool has_kept_dpp() const { return has_kept_dpp_; }

  /// The instruction's operation, or `Op::count` if it is one that no fold may touch. An addition or
  /// subtraction whose carry is not read counts as the one without a carry.
  isa::Op plain_op(const mir::Inst& inst) const;

  /// The instruction whose first def is this operand, if it ran under the present exec and float mode,
  /// and no scheduling barrier lies between.
  mir::Inst* near_def(const mir::Operand& use) const;

  /// Likewise, if nothing else reads it.
  mir::Inst* sole_def(const mir::Operand& use) const {
    return use.is_values() && most_uses(use) == 1 ? near_def(use) : nullptr;
  }

  uint32_t most_uses(const mir::Operand& use) const;

  /// The bits of a one-register constant, also where it has been moved to a register.
  std::optional<uint32_t> constant_of(const mir::Operand& use) const;

  /// Changes the instruction being visited, if the processor has the replacement and allows its operands.
  bool replace(mir::Inst& inst, const Replacement& replacement);

  /// Gives any instruction other operands, unchecked.
  void set_operands(mir::Inst& inst, std::span<const mir::Operand> defs, std::span<const mir::Operand> uses);

  /// Likewise for an earlier instruction, which takes over defs of the one being visited.
  void hand_over(mir::Inst& earlier, std::span<const mir::Operand> defs, std::span<const mir::Operand> uses);

  /// Takes out an instruction whose work, and whose defs if it had any, another has taken over.
  void remove(mir::Inst& inst);

  /// Puts a new instruction before the one being visited, if it is legal, and returns its result or `off`.
  mir::Operand insert(const Replacement& replacement);

 private:
  bool legalize(const Replacement& replacement, std::span<mir::Operand> uses, bool in_whole_wave);
  void note_defs(mir::Inst& inst);
  void release(std::span<const mir::Operand> uses);

  mir::Definitions definitions_;
  mir::Builder builder_;
  std::vector<mir::Inst*> entered_;
  std::vector<mir::Value> released_;
  uint32_t position_ = 0;
  uint32_t stretch_start_ = 0;  // Since then exec and the float mode have not changed.
  bool has_kept_widening_ = false;
  bool has_kept_dpp_ = false;
  bool changed_ = false;
};

/// Whether an operand is read as it lies: whole, and with no sign changed.
bool is_unmodified(const mir::Operand& use, const isa::OperandInfo& place);

}  // namespace lanewise::codegen
