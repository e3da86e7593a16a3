#pragma once

#include <array>

#include "mir/function.h"

namespace lanewise::mir {

/// Appends legal instructions to a block, copying operands to the bank they must be in.
/// Those copies never write SCC. Throws `Error` for an instruction that the processor lacks.
class Builder {
 public:
  explicit Builder(Function& fn) : fn_(fn) {}

  Function& function() const { return fn_; }
  BlockId block() const { return block_; }
  void move_to(BlockId block) { block_ = block; }

  Inst& append(Inst* inst) {
    fn_[block_].insts.push_back(inst);
    return *inst;
  }

  Inst& emit(isa::Op op, std::span<const Operand> defs, std::span<const Operand> uses);
  Inst& emit(isa::Op op, std::initializer_list<Operand> defs, std::initializer_list<Operand> uses) {
    return emit(op, std::span(defs), std::span(uses));
  }

  /// Gives the first def new values, discards a second, and returns the first. Where an addition or
  /// subtraction has only a form with a carry, it takes that.
  Operand op(isa::Op op, std::span<const Operand> uses);
  Operand op(isa::Op opcode, std::initializer_list<Operand> uses) { return op(opcode, std::span(uses)); }

  /// The last instruction appended.
  Inst& last() const { return *fn_[block_].insts.back(); }

  /// One operand from one-register pieces, which may be constant, undefined or in different banks.
  Operand join(std::span<const Operand> pieces);

  /// Likewise, but always in registers of this bank.
  Operand join_in(Bank bank, std::span<const Operand> pieces);

  /// The operand, without modifiers, in registers of this bank. VGPRs cannot be copied to SGPRs.
  Operand in_bank(Bank bank, const Operand& operand);

  /// Likewise, but a recent copy in the same block will do.
  Operand shared_copy(Bank bank, const Operand& source);

  /// Makes `shared_copy` start afresh, as it must where other lanes come on within a block.
  void forget_copies() { copies_ = {}; }

  /// A new value that holds a one-register operand.
  Operand copy(Bank bank, const Operand& piece);

  Operand new_lane_mask() { return fn_.new_values(Bank::sgpr, fn_.target.lane_mask_dwords()); }
  /// A def for a lane mask that nothing reads.
  Operand no_lane_mask();
  isa::Op for_masks(isa::Op b32, isa::Op b64) const { return fn_.for_masks(b32, b64); }

  /// Operations on lane masks, which emit nothing where a constant decides the result.
  Operand mask_and(const Operand& left, const Operand& right);
  Operand mask_and_not(const Operand& left, const Operand& right);
  Operand mask_or(const Operand& left, const Operand& right);
  Operand mask_select(const Operand& choice, const Operand& if_set, const Operand& if_clear);

 private:
  /// A recent copy that later instructions of the same block may share.
  struct Copy {
    BlockId block;
    Bank bank = Bank::vgpr;
    Operand source;
    Operand result;
  };

  Function& fn_;
  BlockId block_;
  std::array<Copy, 16> copies_;  // A direct-mapped cache; a miss only costs another copy.
};

/// The instruction that copies one register, or an inline constant, into a register of this bank.
isa::Op move_for(Bank to, bool from_agpr);

/// One register of an operand, without modifiers.
Operand piece_of(const Operand& operand, unsigned index);

/// Whether two operands name the same values, registers or constant. Modifiers are not compared.
bool same_source(const Operand& left, const Operand& right);

/// `source` with the modifiers of `model`.
Operand with_modifiers_of(Operand source, const Operand& model);

}  // namespace lanewise::mir
