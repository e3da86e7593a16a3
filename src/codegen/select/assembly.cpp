#include "codegen/select/assembly.h"

#include <algorithm>

#include "isa/constants.h"
#include "isa/layout.h"
#include "mir/assembly.h"

namespace lanewise::codegen {
namespace {

using isa::DataType;
using isa::holds_value;
using isa::Op;
using isa::Reg;
using isa::Trait;
using mir::Bank;
using mir::Operand;

bool has_own_form(const isa::Inst& inst) { return isa::is_dpp(inst.form) || inst.form == isa::Form::sdwa; }

/// Puts the text in SSA form: tracks the value that each named register holds.
class Renamer {
 public:
  Renamer(mir::Builder& builder, NamedRegisters& registers)
      : b_(builder), fn_(builder.function()), registers_(registers) {}

  void save_scc() {
    if (!scc_.is_off())
      registers_[isa::kScc] = b_.op(Op::s_cselect_b32, {Operand::constant(1), Operand::constant(0), scc_});
  }

  void run(const isa::Issue& issue) {
    // Later passes place these hints, and the written ones would not suit the code that results.
    if (isa::is_issue_hint(issue.inst)) return;
    const Uses uses = uses_of(issue.inst);
    const Uses paired_uses = issue.paired ? uses_of(*issue.paired) : Uses();
    emit(issue.inst, uses);
    if (issue.paired) emit(*issue.paired, paired_uses);
  }

 private:
  struct Uses {
    std::array<Operand, isa::kMaxUses + 2> list;
    unsigned count = 0;

    Operand& add(const Operand& use) { return list[count++] = use; }
  };

  Operand scc() {
    if (!scc_.is_off()) return scc_;
    const Operand given = registers_.read(isa::kScc, 1);
    scc_ = fn_.new_values(Bank::scc);
    b_.emit(Op::s_cmp_lg_u32, {scc_}, {given, Operand::constant(0)});
    return scc_;
  }

  /// SDWA, and DPP without `Feature::vop3_dpp`, have no long encoding to name another lane mask in.
  bool must_be_vcc(const isa::Inst& inst, const isa::OperandInfo& operand) const {
    if (operand.type != DataType::lane_mask || !has_own_form(inst)) return false;
    const bool is_compare = isa::info(inst.op).format == isa::Format::vopc;
    return !fn_.target.has(Feature::vop3_dpp) &&
           (!is_compare || !fn_.target.has(Feature::sdwa_scalar_operands));
  }

  Operand use_of(const isa::Inst& inst, unsigned index) {
    const isa::InstInfo& row = isa::info(inst.op, fn_.target);
    const Reg reg = inst.uses[index].reg;
    const DataType type = row.uses[index].type;
    const unsigned dwords = isa::use_dwords(inst, index, fn_.target);
    if (reg.is_off()) return {};
    if (reg == isa::kLiteral || reg.is_inline_constant()) {
      const Operand constant = mir::written_constant(inst, index, fn_.target);
      // Some types' float constants become literals, for which this encoding may have no room.
      const bool fits = reg == isa::kLiteral || isa::inline_constant(constant.bits(), type, constant.dwords);
      return fits ? constant : b_.in_bank(Bank::vgpr, constant);
    }
    if (!holds_value(reg)) return Operand::physical(reg, dwords);
    if (takes_vgpr(row, index)) {
      if (const Operand lanes = registers_.read_per_lane(reg, dwords); !lanes.is_off()) return lanes;
    }
    // A plain dword means the same from any bank, and the builder copies it only if it must.
    const bool is_plain = dwords == 1 && isa::is_vector_alu(row.format) && !has_own_form(inst) &&
                          !reg.is_agpr() && row.unit != isa::Unit::matrix &&
                          (type == DataType::bits || type == DataType::i32 || type == DataType::f32) &&
                          !row.uses[index].halves && !row.traits.has(Trait::short_only);
    // Without literals in the long encoding, one would need an exchange of operands or no modifiers.
    const Operand& held = registers_[reg];
    const bool may_not_fit = held.is_constant() && !fn_.target.has(Feature::vop3_literal) &&
                             !isa::inline_constant(held.bits(), type, 1, fn_.target);
    if (is_plain && !may_not_fit && !(reg.is_scalar() && registers_.is_vector(held)))
      return b_.join({&held, 1});
    const Operand use = registers_.read(reg, dwords);
    return must_be_vcc(inst, row.uses[index]) ? use.fixed_to(isa::kVcc) : use;
  }

  Uses uses_of(const isa::Inst& inst) {
    const isa::InstInfo& row = isa::info(inst.op, fn_.target);
    Uses uses;
    for (unsigned i = 0; i < row.use_count; ++i) uses.add(mir::with_modifiers(use_of(inst, i), inst.uses[i]));
    const Reg result = inst.defs[0].reg;
    if (row.unit == isa::Unit::matrix && result == inst.uses[sum_of(row)].reg) {
      uses.list[sum_of(row)] = tied_sum(b_, uses.list, sum_of(row));
    } else if (isa::keeps_part_of_result(inst) && !registers_[result].is_off()) {
      const Operand old = registers_.read(result, isa::def_dwords(inst, 0, fn_.target));
      uses.add(old).tied = true;
    } else if (row.format == isa::Format::mimg && isa::is_atomic(row) && !result.is_off()) {
      uses.list[isa::use_sharing_def(row)].tied = true;
    }
    if (row.traits.has(Trait::reads_scc)) uses.add(scc());
    if (row.traits.has(Trait::reads_m0) || inst.modifiers.lds) uses.add(registers_.read(isa::kM0, 1));
    if (row.traits.has(Trait::reads_vcc))
      uses.add(registers_.read(isa::kVcc, fn_.target.lane_mask_dwords()).fixed_to(isa::kVcc));
    return uses;
  }

  void emit(const isa::Inst& inst, Uses all_uses) {
    const isa::InstInfo& row = isa::info(inst.op, fn_.target);
    const auto uses = std::span(all_uses.list).first(all_uses.count);
    std::array<Operand, isa::kMaxDefs + 1> defs;
    unsigned count = 0;
    for (; count < row.def_count; ++count) {
      const Reg reg = inst.defs[count].reg;
      if (reg.is_off()) continue;
      const unsigned dwords = isa::def_dwords(inst, count, fn_.target);
      defs[count] =
          holds_value(reg) ? fn_.new_values(mir::bank_of(reg), dwords) : Operand::physical(reg, dwords);
      defs[count].hi = inst.defs[count].hi;
      if (holds_value(reg)) registers_.write(reg, defs[count]);
      if (must_be_vcc(inst, row.defs[count])) defs[count] = defs[count].fixed_to(isa::kVcc);
    }
    defs[0].early_clobber =
        writes_early(inst.op) && std::ranges::none_of(uses, [](const Operand& use) { return use.tied; });
    if (isa::is_swap(row)) tie_exchange(b_, uses[0], defs[1]);
    if (row.traits.has(Trait::writes_scc)) defs[count++] = scc_ = fn_.new_values(Bank::scc);
    mir::make_verbatim(b_.emit(inst.op, std::span(defs).first(count), uses), inst);
  }

  mir::Builder& b_;
  mir::Function& fn_;
  NamedRegisters& registers_;
  Operand scc_;
};

}  // namespace

void append_assembly(mir::Builder& builder, std::span<const isa::Issue> issues, bool saves_scc,
                     NamedRegisters& registers) {
  Renamer renamer(builder, registers);
  for (const isa::Issue& issue : issues) renamer.run(issue);
  if (saves_scc) renamer.save_scc();
}

bool writes_early(Op op) {
  return isa::info(op).traits.has(Trait::early_def) || op == Op::v_mad_u64_u32 || op == Op::v_mad_i64_i32;
}

void tie_exchange(mir::Builder& builder, Operand& first_use, Operand& second_def) {
  first_use = builder.copy(Bank::vgpr, first_use).fixed_to(isa::vgpr(0));
  second_def = second_def.fixed_to(isa::vgpr(0));
}

Operand tied_sum(mir::Builder& builder, std::span<const Operand> uses, unsigned index) {
  const Bank bank = builder.function().bank(uses[index].value());
  Operand sum = mir::with_modifiers_of(builder.in_bank(bank, uses[index]), uses[index]);
  for (mir::Value& value : sum.values()) {
    const auto holds = [&](const Operand& other) {
      return &other != &uses[index] && std::ranges::count(other.values(), value) != 0;
    };
    if (std::ranges::any_of(uses, holds)) value = builder.copy(bank, Operand(value)).value();
  }
  sum.tied = true;
  return sum;
}

}  // namespace lanewise::codegen
