// Folds of one instruction into a modifier of another.

#include <algorithm>
#include <bit>

#include "codegen/combine/bytes.h"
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

/// Whether it is a v_fma_mix_f32 that only multiplies.
bool is_mixed_product(const Rewriter& rewriter, const Inst& inst) {
  if (rewriter.plain_op(inst) != Op::v_fma_mix_f32) return false;
  const Operand& addend = inst.use(2);
  return addend.is_constant() && addend.bits() == 0 && addend.neg && !addend.abs;
}

/// The f16 that an instruction only converts to f32, as an operand of v_fma_mix.
std::optional<Operand> widened_half(const Rewriter& rewriter, const Inst& inst) {
  if (is_mixed_product(rewriter, inst) && inst.use(0).hi_for_hi && is_constant(inst.use(1), kOne))
    return inst.use(0);
  if (!inst.is(Op::v_cvt_f32_f16) || inst.verbatim || inst.modifiers.clamp || inst.modifiers.omod != 0 ||
      isa::is_dpp(inst.form) || !inst.use(0).is_values())
    return {};
  Operand half = inst.use(0);
  half.hi_for_hi = true;
  if (inst.form == isa::Form::sdwa) {
    if (inst.modifiers.src0_sel != isa::Select::word1) return {};
    half.hi = true;
  }
  return half;
}

/// Makes an f32 operand the f16 that it was converted from.
bool widen_in_place(const Rewriter& rewriter, Operand& use) {
  const Inst* def = use.hi_for_hi ? nullptr : rewriter.sole_def(use);
  std::optional<Operand> half = def == nullptr ? std::nullopt : widened_half(rewriter, *def);
  if (!half) return false;
  half->neg = use.abs ? use.neg : use.neg != half->neg;
  half->abs |= use.abs;
  use = *half;
  return true;
}

/// Where a conversion cannot read an upper half, v_fma_mix can.
bool widen_upper_half(Rewriter& rewriter, Inst& inst) {
  const mir::Function& fn = rewriter.fn;
  const isa::InstInfo& row = fn.info(inst.op);
  if (fn.target.has(Feature::sdwa) || fn.may_use_upper_half(row, row.uses[0])) return false;
  const std::optional<Bytes> bytes = trace_bytes(rewriter, inst.use(0));
  if (!bytes || !is_run(*bytes, 0, 2) || (*bytes)[0].index != 2) return false;
  Operand half = inst.use(0);
  half.set_values(Operand((*bytes)[0].value));
  half.hi = half.hi_for_hi = true;
  return rewriter.replace(inst, {.op = Op::v_fma_mix_f32, .uses = times_one(half)});
}

/// Contracts a sum with a product that has become a v_fma_mix already.
void absorb_mixed_product(const Rewriter& rewriter, std::array<Operand, 3>& sum) {
  for (const unsigned side : {0, 2}) {
    const Operand term = sum[side];
    const Inst* def = term.abs ? nullptr : rewriter.sole_def(term);
    if (def == nullptr || !def->may_contract || !is_mixed_product(rewriter, *def)) continue;
    sum = {term.neg ? negated(def->use(0)) : def->use(0), def->use(1), sum[2 - side]};
    return;
  }
}

/// Whether the operation gives `other` back for this operand.
bool leaves_unchanged(const Rewriter& rewriter, Op op, const Operand& operand, const Operand& other) {
  constexpr std::array kWithZero{Op::v_add_nc_u32, Op::v_or_b32, Op::v_xor_b32, Op::v_max_u32};
  constexpr std::array kWithItself{Op::v_and_b32, Op::v_or_b32,  Op::v_min_u32, Op::v_max_u32,
                                   Op::v_min_i32, Op::v_max_i32, Op::v_min_f32, Op::v_max_f32};
  if (rewriter.constant_of(operand) == 0U) return std::ranges::count(kWithZero, op) != 0;
  // A minimum or maximum may flush a denormal.
  return mir::same_source(operand, other) && std::ranges::count(kWithItself, op) != 0 &&
         rewriter.fn.float_mode.f32_denormals;
}

/// The hardware reverses these operands before DPP acts. AMD reports the shifts as mended from gfx11, but
/// Mesa avoids them there too.
bool moves_second_source(Op op) {
  constexpr std::array kReversed{Op::v_subrev_nc_u32, Op::v_subrev_co_u32, Op::v_subrev_co_ci_u32,
                                 Op::v_lshlrev_b32,   Op::v_lshrrev_b32,   Op::v_ashrrev_i32};
  return std::ranges::count(kReversed, op) != 0;
}

}  // namespace

bool in_vgpr(const mir::Function& fn, const Operand& use) {
  return use.is_values() && fn.bank(use.value()) == mir::Bank::vgpr;
}

std::array<Operand, 3> times_one(const Operand& operand) {
  return {operand, Operand::constant(kOne), negated(Operand::constant(0))};
}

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
  if (!rewriter.has_kept_widening() && inst.op != Op::v_cvt_f16_f32 && inst.op != Op::v_cvt_f32_f16)
    return false;
  // A product becomes an fma by adding -0, which changes a product of +0 if the wave rounds down.
  if (!fn.float_mode.f16_f64_denormals || fn.float_mode.is_dynamic) return false;
  const Op op = rewriter.plain_op(inst);
  if (op == Op::v_cvt_f32_f16) return widen_upper_half(rewriter, inst);
  if (op == Op::v_cvt_f16_f32) {
    // The hardware may round once, to f16.
    const Inst* def = inst.use(0).has_modifiers() ? nullptr : rewriter.sole_def(inst.use(0));
    if (def == nullptr || !def->may_contract) return false;
    const auto uses = as_fma(rewriter.plain_op(*def), *def);
    return uses && rewriter.replace(inst, {.op = Op::v_fma_mixlo_f16, .uses = *uses});
  }
  auto uses = as_fma(op, inst);
  if (!uses) return false;
  if (inst.may_contract && (op == Op::v_add_f32 || op == Op::v_sub_f32))
    absorb_mixed_product(rewriter, *uses);
  bool any = false;
  for (Operand& use : *uses) any |= widen_in_place(rewriter, use) || use.hi_for_hi;
  return any && rewriter.replace(inst, {.op = Op::v_fma_mix_f32, .uses = *uses});
}

bool fold_lane_move(Rewriter& rewriter, Inst& inst) {
  if (!rewriter.has_kept_dpp() || inst.use_count != 2 || inst.def_count != 1) return false;
  const mir::Function& fn = rewriter.fn;
  for (const unsigned side : {0, 1}) {
    const Operand& moved = inst.use(side);
    const Operand& other = inst.use(1 - side);
    const Inst* move = rewriter.sole_def(moved);
    if (move == nullptr || !isa::is_dpp(move->form) || !move->is(Op::v_mov_b32) || move->verbatim) continue;
    const isa::InstInfo& row = fn.info(inst.op);
    const Op op = side == 0 ? inst.op : row.swapped;
    if (row.format != isa::Format::vop2 || isa::is_16_bit(row.uses[side].type) || op == Op::count ||
        moves_second_source(op))
      continue;
    std::array uses{mir::with_modifiers_of(move->use(0), moved), other, other};
    const bool keeps = move->use_count != 1;
    if (keeps) {
      // In the lanes where the move keeps its old value, the instruction keeps its result for that value.
      if (!in_vgpr(fn, other) || !in_vgpr(fn, inst.def()) || row.traits.has(isa::Trait::last_use_is_def))
        continue;
      Operand old = mir::with_modifiers_of(move->use(1), moved);
      old.tied = false;
      if (moved.has_modifiers() || other.has_modifiers() || !leaves_unchanged(rewriter, op, old, other))
        uses[2] = rewriter.insert({.op = op, .uses = std::array{old, other}});
      if (uses[2].is_off()) continue;
      uses[2].tied = true;
    }
    if (rewriter.replace(inst, {.op = op,
                                .uses = std::span(uses).first(keeps ? 3 : 2),
                                .form = move->form,
                                .modifiers = move->modifiers}))
      return true;
  }
  return false;
}

}  // namespace lanewise::codegen
