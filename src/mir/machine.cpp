#include "mir/machine.h"

#include "isa/codec.h"
#include "isa/constants.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

isa::Operand with_modifiers(isa::Reg reg, const Operand& operand) {
  return {reg, operand.hi, operand.neg, operand.abs, operand.hi_for_hi, operand.neg_hi};
}

isa::Reg register_or_off(const Operand& operand) { return operand.is_off() ? isa::kOff : operand.reg; }

bool has_long_form(const isa::InstInfo& row) {
  using enum isa::Format;
  return (row.format == vop1 || row.format == vop2 || row.format == vopc) &&
         !row.traits.has(isa::Trait::short_only);
}

}  // namespace

isa::Reg place_constant(uint64_t bits, const isa::OperandInfo& place, Target target, uint32_t& literal) {
  const unsigned dwords = place.type == isa::DataType::lane_mask ? target.lane_mask_dwords() : place.dwords;
  if (place.accepts.has(isa::Accept::inline_constant)) {
    if (const auto constant = isa::inline_constant(bits, place.type, dwords, target)) return *constant;
  }
  if (!place.accepts.has(isa::Accept::literal)) return isa::kOff;
  const auto word = isa::literal_for(bits, place.type, dwords);
  if (!word) return isa::kOff;
  literal = *word;
  return isa::kLiteral;
}

int literal_use(const Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  for (int index = 0; index < row.use_count; ++index) {
    uint32_t word = 0;
    const Operand& use = inst.use(index);
    if (use.is_constant() && place_constant(use.bits(), row.uses[index], target, word) == isa::kLiteral)
      return index;
  }
  return -1;
}

bool is_inline(const Operand& operand, Target target) {
  const isa::DataType type = operand.dwords == 2 ? isa::DataType::i64 : isa::DataType::i32;
  return operand.is_constant() && isa::inline_constant(operand.bits(), type, operand.dwords, target);
}

isa::Inst to_machine(const Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  LW_ASSERT(!inst.is_pseudo() && inst.def_count >= row.def_count && inst.use_count >= row.use_count);
  isa::Inst machine{.op = inst.op, .form = inst.form, .modifiers = inst.modifiers};
  for (unsigned index = 0; index < row.def_count; ++index) {
    machine.defs[index] = with_modifiers(register_or_off(inst.def(index)), inst.def(index));
  }
  bool has_literal = false;
  for (unsigned index = 0; index < row.use_count; ++index) {
    const Operand& use = inst.use(index);
    isa::Reg reg = isa::kLiteral;
    uint32_t literal = 0;
    if (use.is_register() || use.is_off()) {
      reg = register_or_off(use);
      if (reg == isa::kLiteral) literal = use.bits();  // As inline assembly wrote it.
    } else if (use.is_constant()) {
      reg = place_constant(use.bits(), row.uses[index], target, literal);
      if (reg.is_off()) fail_internal("use {} of {} cannot be {:#x}", index, row.name, use.bits());
    }
    if (reg == isa::kLiteral) {
      if (has_literal && literal != machine.literal) fail_internal("{} has two literals", row.name);
      has_literal = true;
      machine.literal = literal;
    }
    machine.uses[index] = with_modifiers(reg, use);
  }
  if (has_long_form(row) && inst.form != isa::Form::sdwa && !isa::fits_short_form(machine, target)) {
    using enum isa::Form;
    machine.form = inst.form == dpp16 ? vop3_dpp16 : inst.form == dpp8 ? vop3_dpp8 : vop3;
  }
  return machine;
}

}  // namespace lanewise::mir
