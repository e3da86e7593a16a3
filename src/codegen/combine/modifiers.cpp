// Folds of one instruction into a modifier of another.

#include <algorithm>
#include <bit>

#include "codegen/combine/folds.h"
#include "isa/rules.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

constexpr uint32_t kOne = std::bit_cast<uint32_t>(1.0F);

bool is_constant(const Operand& use, uint32_t bits) {
  return use.is_constant() && use.bits() == bits && !use.has_modifiers();
}

Operand negated(Operand operand) {
  operand.neg = !operand.neg;
  return operand;
}

/// The operands of a v_fma that gives exactly the same result. Adding -0 keeps the sign of a zero product.
std::optional<std::array<Operand, 3>> as_fma(Op op, const Inst& inst) {
  switch (op) {
    case Op::v_fma_mix_f32:
    case Op::v_fma_f32: return std::array{inst.use(0), inst.use(1), inst.use(2)};
    case Op::v_mul_f32: return std::array{inst.use(0), inst.use(1), negated(Operand::constant(0))};
    case Op::v_add_f32: return std::array{inst.use(0), Operand::constant(kOne), inst.use(1)};
    case Op::v_sub_f32: return std::array{inst.use(0), Operand::constant(kOne), negated(inst.use(1))};
    default: return {};
  }
}

/// Makes an f32 operand the f16 that it was converted from.
bool widen_in_place(const Rewriter& rewriter, Operand& use) {
  const Inst* def = use.hi_for_hi ? nullptr : rewriter.sole_def(use);
  if (def == nullptr || !def->is(Op::v_cvt_f32_f16) || def->verbatim || def->modifiers.clamp ||
      def->modifiers.omod != 0 || isa::is_dpp(def->form) || !def->use(0).is_values())
    return false;
  Operand half = def->use(0);
  if (def->form == isa::Form::sdwa) {
    if (def->modifiers.src0_sel != isa::Select::word1) return false;
    half.hi = true;
  }
  half.neg = use.abs ? use.neg : use.neg != half.neg;
  half.abs |= use.abs;
  half.hi_for_hi = true;
  use = half;
  return true;
}

/// The hardware reverses these operands before DPP acts. AMD reports the shifts as mended from gfx11, but
/// Mesa avoids them there too.
bool moves_second_source(Op op) {
  constexpr std::array kReversed{Op::v_subrev_nc_u32, Op::v_subrev_co_u32, Op::v_subrev_co_ci_u32,
                                 Op::v_lshlrev_b32,   Op::v_lshrrev_b32,   Op::v_ashrrev_i32};
  return std::ranges::count(kReversed, op) != 0;
}

}  // namespace

bool fold_clamp(Rewriter& rewriter, Inst& inst) {
  if (inst.op != Op::v_med3_f32 || rewriter.plain_op(inst) != inst.op || !is_constant(inst.use(1), 0) ||
      !is_constant(inst.use(2), kOne))
    return false;
  // The median makes a NaN 0, as the clamp does only in this mode. Where there is no such bit, it always
  // does.
  const mir::Function& fn = rewriter.fn;
  if (!fn.float_mode.dx10_clamp && fn.target.has(Feature::ieee_mode) && !inst.no_nans) return false;
  constexpr std::array kArithmetic{Op::v_add_f32, Op::v_sub_f32,   Op::v_mul_f32,     Op::v_fma_f32,
                                   Op::v_mad_f32, Op::v_ldexp_f32, Op::v_cvt_f32_i32, Op::v_cvt_f32_u32,
                                   Op::v_rcp_f32, Op::v_sqrt_f32,  Op::v_exp_f32,     Op::v_fma_mix_f32};
  const Inst* def = inst.use(0).has_modifiers() ? nullptr : rewriter.sole_def(inst.use(0));
  if (def == nullptr || std::ranges::count(kArithmetic, rewriter.plain_op(*def)) == 0) return false;
  return rewriter.replace(inst, {.op = def->op, .uses = def->uses(), .modifiers = {.clamp = true}});
}

bool fold_mixed_precision(Rewriter& rewriter, Inst& inst) {
  const mir::Function& fn = rewriter.fn;
  if (!rewriter.has_kept_widening() && inst.op != Op::v_cvt_f16_f32) return false;
  const Op op = rewriter.plain_op(inst);
  if (op == Op::v_cvt_f16_f32) {
    // The hardware may round once, to f16.
    const Inst* def = inst.use(0).has_modifiers() ? nullptr : rewriter.sole_def(inst.use(0));
    if (def == nullptr || !def->may_contract || !fn.float_mode.f16_f64_denormals) return false;
    const auto uses = as_fma(rewriter.plain_op(*def), *def);
    return uses && rewriter.replace(inst, {.op = Op::v_fma_mixlo_f16, .uses = *uses});
  }
  auto uses = as_fma(op, inst);
  if (!uses || !fn.float_mode.f16_f64_denormals) return false;
  bool any = false;
  for (Operand& use : *uses) any |= widen_in_place(rewriter, use);
  return any && rewriter.replace(inst, {.op = Op::v_fma_mix_f32, .uses = *uses});
}

bool fold_lane_move(Rewriter& rewriter, Inst& inst) {
  if (!rewriter.has_kept_dpp() || inst.use_count != 2 || inst.def_count != 1) return false;
  const mir::Function& fn = rewriter.fn;
  for (const unsigned side : {0, 1}) {
    const Operand& moved = inst.use(side);
    const Operand& other = inst.use(1 - side);
    const Inst* move = rewriter.sole_def(moved);
    if (move == nullptr || !isa::is_dpp(move->form) || !move->is(Op::v_mov_b32) || move->verbatim ||
        move->use_count != 1)
      continue;
    const isa::InstInfo& row = fn.info(inst.op);
    const Op op = side == 0 ? inst.op : row.swapped;
    if (row.format != isa::Format::vop2 || isa::is_16_bit(row.uses[side].type) || op == Op::count ||
        moves_second_source(op))
      continue;
    const std::array uses{mir::with_modifiers_of(move->use(0), moved), other};
    if (rewriter.replace(inst, {.op = op, .uses = uses, .form = move->form, .modifiers = move->modifiers}))
      return true;
  }
  return false;
}

}  // namespace lanewise::codegen
