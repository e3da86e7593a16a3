#include "codegen/combine/rewriter.h"

#include <algorithm>
#include <utility>

#include "isa/rules.h"
#include "mir/legalize.h"
#include "mir/machine.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Inst;
using mir::Operand;
using mir::Value;

Rewriter::Rewriter(mir::Function& function)
    : fn(function), definitions_(remove_dead_code(function)), builder_(function) {}

std::span<Inst* const> Rewriter::enter(mir::BlockId block) {
  builder_.move_to(block);
  for (Inst* phi : fn[block].phis) note_defs(*phi);
  stretch_start_ = ++position_;
  entered_ = fn[block].insts;
  fn[block].insts.clear();
  return entered_;
}

void Rewriter::keep(Inst& inst) {
  builder_.append(&inst);
  if (!inst.marked) note_defs(inst);
  has_kept_widening_ |= inst.op == Op::v_cvt_f32_f16;
  has_kept_dpp_ |= isa::is_dpp(inst.form);
  ++position_;
  const bool writes_register = inst.def_count != 0 && inst.def().kind == Operand::Kind::physical;
  if (writes_register || inst.pseudo == mir::Pseudo::call || inst.pseudo == mir::Pseudo::schedule_barrier ||
      inst.pseudo == mir::Pseudo::assembly ||
      inst.info().traits.has_any({isa::Trait::writes_exec, isa::Trait::writes_mode}))
    stretch_start_ = position_;
}

void Rewriter::note_defs(Inst& inst) {
  mir::for_each_value(inst.defs(), [&](Value value) {
    definitions_[value].inst = &inst;
    definitions_[value].position = position_;
  });
}

void Rewriter::finish() {
  if (changed_) remove_dead_code(fn);
}

Op Rewriter::plain_op(const Inst& inst) const {
  if (inst.is_pseudo() || inst.verbatim || inst.waterfall != 0 || inst.form != isa::Form::native ||
      inst.modifiers.clamp || inst.modifiers.omod != 0 || inst.def_count == 0 || !inst.def().is_values() ||
      inst.def().hi || inst.def().fixed || inst.use_count != inst.info().use_count)
    return Op::count;
  if (inst.def_count == 1) return inst.op;
  if (inst.def_count != 2 || (inst.def(1).is_values() && most_uses(inst.def(1)) != 0)) return Op::count;
  return inst.op == Op::v_add_co_u32   ? Op::v_add_nc_u32
         : inst.op == Op::v_sub_co_u32 ? Op::v_sub_nc_u32
                                       : Op::count;
}

uint32_t Rewriter::most_uses(const Operand& use) const {
  uint32_t most = 0;
  for (const Value value : use.values()) most = std::max(most, definitions_[value].uses);
  return most;
}

Inst* Rewriter::near_def(const Operand& use) const {
  if (!use.is_values()) return nullptr;
  const mir::Definition& definition = definitions_[use.value()];
  const bool is_near = definition.position >= stretch_start_ && !definition.inst->is_pseudo();
  return is_near && mir::same_source(definition.inst->def(), use) ? definition.inst : nullptr;
}

std::optional<uint32_t> Rewriter::constant_of(const Operand& use) const {
  if (use.dwords != 1) return {};
  if (use.is_constant()) return use.bits();
  if (!use.is_values()) return {};
  const Inst& def = *definitions_[use.value()].inst;
  const Op op = plain_op(def);
  if ((op == Op::s_mov_b32 || op == Op::v_mov_b32) && def.use(0).is_constant()) return def.use(0).bits();
  return {};
}

bool Rewriter::legalize(const Replacement& replacement, std::span<Operand> uses, bool in_whole_wave) {
  const auto [op, given, form, modifiers, may_copy_constant] = replacement;
  if (!fn.has(op) || (form != isa::Form::native && !isa::has_form(op, form, fn.target))) return false;
  const isa::InstInfo& row = fn.info(op);
  const bool is_plain = form == isa::Form::native && !modifiers.clamp && uses.size() == row.use_count;
  const mir::Repairs repairs =
      mir::needed_repairs(fn, op, uses, is_plain ? mir::Encoding::any : mir::Encoding::long_only);
  bool may_copy = may_copy_constant;
  for (unsigned i = 0; i < row.use_count; ++i) {
    const Operand& use = uses[i];
    if (use.hi && !fn.may_use_upper_half(row, row.uses[i])) return false;
    if (form != isa::Form::native) {
      const isa::Accepts accepts = isa::accepts_in_form(op, i, form, fn.target);
      const bool in_vgpr = use.is_values() && fn.bank(use.value()) != mir::Bank::sgpr;
      uint32_t literal = 0;
      if (!in_vgpr && !accepts.has(isa::Accept::sgpr)) return false;
      if (use.is_constant() &&
          mir::place_constant(use.bits(), row.uses[i], fn.target, literal) == isa::kLiteral)
        return false;
    }
    if (repairs[i] == mir::Repair::none) continue;
    if (!std::exchange(may_copy, false) || !use.is_constant() || in_whole_wave) return false;
  }
  for (unsigned i = 0; i < row.use_count; ++i) {
    if (repairs[i] == mir::Repair::none) continue;
    const size_t first_new = fn[builder_.block()].insts.size();
    const mir::Bank bank = repairs[i] == mir::Repair::to_sgpr ? mir::Bank::sgpr : mir::Bank::vgpr;
    uses[i] = mir::with_modifiers_of(builder_.shared_copy(bank, uses[i]), uses[i]);
    definitions_.resize(fn.values.size());
    for (Inst* copy : std::span(fn[builder_.block()].insts).subspan(first_new)) note_defs(*copy);
  }
  return true;
}

bool Rewriter::replace(Inst& inst, const Replacement& replacement) {
  std::array<Operand, isa::kMaxUses> storage;
  const std::span<Operand> uses(storage.begin(), std::ranges::copy(replacement.uses, storage.begin()).out);
  const bool in_whole_wave = inst.def().is_values() && fn.bank(inst.def().value()) == mir::Bank::wave_vgpr;
  if (!legalize(replacement, uses, in_whole_wave)) return false;
  inst.op = replacement.op;
  inst.form = replacement.form;
  inst.modifiers = replacement.modifiers;
  set_operands(inst, inst.defs().first(1), uses);
  return true;
}

Operand Rewriter::insert(const Replacement& replacement) {
  Inst* inst = fn.create(replacement.op, {fn.new_values(mir::Bank::vgpr)}, {});
  definitions_.resize(fn.values.size());
  if (!replace(*inst, replacement)) return {};
  keep(*inst);
  return inst->def();
}

void Rewriter::set_operands(Inst& inst, std::span<const Operand> defs, std::span<const Operand> uses) {
  changed_ = true;
  mir::for_each_value(uses, [&](Value value) { ++definitions_[value].uses; });
  release(inst.uses());
  fn.set_operands(inst, defs, uses);
}

void Rewriter::hand_over(Inst& earlier, std::span<const Operand> defs, std::span<const Operand> uses) {
  const uint32_t position = definitions_[earlier.def().value()].position;
  set_operands(earlier, defs, uses);
  mir::for_each_value(defs, [&](Value value) {
    definitions_[value].inst = &earlier;
    definitions_[value].position = position;
  });
}

void Rewriter::remove(Inst& inst) {
  changed_ = true;
  release(inst.uses());
  inst.use_count = 0;
  inst.marked = true;
}

/// An instruction that has lost its last reader no longer counts as a reader itself. Nothing reads it again,
/// unless it is a shared copy of a constant, which reads no value.
void Rewriter::release(std::span<const Operand> uses) {
  const auto push = [&](std::span<const Operand> operands) {
    for (const Operand& use : operands)
      released_.insert(released_.end(), use.values().begin(), use.values().end());
  };
  push(uses);
  while (!released_.empty()) {
    mir::Definition& definition = definitions_[released_.back()];
    released_.pop_back();
    const Inst& def = *definition.inst;
    if (--definition.uses == 0 && !has_effects(def) && def.def_count == 1 && most_uses(def.def()) == 0 &&
        !def.is_pseudo())
      push(def.uses());
  }
}

bool is_unmodified(const Operand& use, const isa::OperandInfo& place) {
  using enum isa::DataType;
  const bool is_packed =
      place.halves && (place.type == packed_f16 || place.type == packed_i16 || place.type == packed_f32);
  return !use.hi && !use.neg && !use.abs && !use.neg_hi && (use.hi_for_hi || !is_packed);
}

}  // namespace lanewise::codegen
