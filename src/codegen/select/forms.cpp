#include "codegen/select/forms.h"

#include <array>

namespace lanewise::codegen {
namespace {

using enum isa::Op;
using Ir = ir::Op;

// clang-format off
/// An operation that has a row here, and no case in `Selector::select`, becomes one instruction on its operands.
/// Without names, the columns are v16, v32, v64, s32 and s64.
constexpr Forms kRows[] = {
    {Ir::bit_and, kNoForm, v_and_b32, kNoForm, s_and_b32, s_and_b64},
    {Ir::bit_or, kNoForm, v_or_b32, kNoForm, s_or_b32, s_or_b64},
    {Ir::bit_xor, kNoForm, v_xor_b32, kNoForm, s_xor_b32, s_xor_b64},
    {.op = Ir::add, .v32 = v_add_nc_u32, .s32 = s_add_i32},
    {.op = Ir::ptr_add, .v32 = v_add_nc_u32, .s32 = s_add_i32},
    {.op = Ir::sub, .v32 = v_sub_nc_u32, .s32 = s_sub_i32},
    {.op = Ir::mul, .v32 = v_mul_lo_u32, .s32 = s_mul_i32},
    {.op = Ir::umul_high, .v32 = v_mul_hi_u32, .s32 = s_mul_hi_u32},
    {.op = Ir::smul_high, .v32 = v_mul_hi_i32, .s32 = s_mul_hi_i32},
    {.op = Ir::umul24, .v32 = v_mul_u32_u24},
    {.op = Ir::smul24, .v32 = v_mul_i32_i24},
    {.op = Ir::shl, .v32 = v_lshlrev_b32, .v64 = v_lshlrev_b64, .s32 = s_lshl_b32, .s64 = s_lshl_b64, .reversed = true, .v64_forward = v_lshl_b64},
    {.op = Ir::lshr, .v32 = v_lshrrev_b32, .v64 = v_lshrrev_b64, .s32 = s_lshr_b32, .s64 = s_lshr_b64, .reversed = true, .v64_forward = v_lshr_b64},
    {.op = Ir::ashr, .v32 = v_ashrrev_i32, .v64 = v_ashrrev_i64, .s32 = s_ashr_i32, .s64 = s_ashr_i64, .reversed = true, .v64_forward = v_ashr_i64},
    {.op = Ir::funnel_right, .v32 = v_alignbit_b32},
    {.op = Ir::umin, .v32 = v_min_u32, .s32 = s_min_u32},
    {.op = Ir::umax, .v32 = v_max_u32, .s32 = s_max_u32},
    {.op = Ir::smin, .v32 = v_min_i32, .s32 = s_min_i32},
    {.op = Ir::smax, .v32 = v_max_i32, .s32 = s_max_i32},
    {.op = Ir::abs, .s32 = s_abs_i32},
    {.op = Ir::uadd_sat, .v32 = v_add_nc_u32, .clamp = true},
    {.op = Ir::usub_sat, .v32 = v_sub_nc_u32, .clamp = true},
    {.op = Ir::sadd_sat, .v32 = v_add_nc_i32, .clamp = true},
    {.op = Ir::ssub_sat, .v32 = v_sub_nc_i32, .clamp = true},
    {.op = Ir::popcount, .s32 = s_bcnt1_i32_b32},
    {.op = Ir::bit_reverse, .v32 = v_bfrev_b32, .s32 = s_brev_b32},
    {.op = Ir::leading_zeros, .v32 = v_clz_i32_u32, .s32 = s_clz_i32_u32},
    {.op = Ir::trailing_zeros, .v32 = v_ctz_i32_b32, .s32 = s_ctz_i32_b32},
    {.op = Ir::leading_signs, .v32 = v_cls_i32, .s32 = s_cls_i32},
    {.op = Ir::ubfe, .v32 = v_bfe_u32},
    {.op = Ir::sbfe, .v32 = v_bfe_i32},
    {.op = Ir::bit_select, .v32 = v_bfi_b32},
    {.op = Ir::byte_permute, .v32 = v_perm_b32},
    {.op = Ir::align_byte, .v32 = v_alignbyte_b32},
    {.op = Ir::byte_lerp, .v32 = v_lerp_u8},
    {.op = Ir::byte_sad, .v32 = v_sad_u8},

    {Ir::fadd, v_add_f16, v_add_f32, v_add_f64},
    {Ir::fsub, v_sub_f16, v_sub_f32},
    {Ir::fmul, v_mul_f16, v_mul_f32, v_mul_f64},
    {Ir::fma, v_fma_f16, v_fma_f32, v_fma_f64},
    {Ir::fmin, v_min_f16, v_min_f32, v_min_f64},
    {Ir::fmax, v_max_f16, v_max_f32, v_max_f64},
    {Ir::fmed3, v_med3_f16, v_med3_f32},
    {Ir::ffloor, v_floor_f16, v_floor_f32, v_floor_f64},
    {Ir::fceil, v_ceil_f16, v_ceil_f32, v_ceil_f64},
    {Ir::ftrunc, v_trunc_f16, v_trunc_f32, v_trunc_f64},
    {Ir::frint, v_rndne_f16, v_rndne_f32, v_rndne_f64},
    {Ir::fldexp, v_ldexp_f16, v_ldexp_f32, v_ldexp_f64},
    {Ir::frexp_mantissa, v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64},
    {Ir::frexp_exponent, v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64},
    {Ir::fclass, v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64},
    {Ir::float_to_signed, kNoForm, v_cvt_i32_f32, v_cvt_i32_f64},
    {Ir::float_to_unsigned, kNoForm, v_cvt_u32_f32, v_cvt_u32_f64},
    {.op = Ir::packed_fadd, .v32 = v_pk_add_f16},
    {.op = Ir::packed_fmul, .v32 = v_pk_mul_f16},
    {.op = Ir::packed_fma, .v32 = v_pk_fma_f16},
    {.op = Ir::pack_toward_zero, .v32 = v_cvt_pk_rtz_f16_f32},
    {Ir::native_rcp, v_rcp_f16, v_rcp_f32, v_rcp_f64},
    {Ir::native_rsq, v_rsq_f16, v_rsq_f32, v_rsq_f64},
    {Ir::native_sqrt, v_sqrt_f16, v_sqrt_f32, v_sqrt_f64},
    {Ir::native_exp2, v_exp_f16, v_exp_f32},
    {Ir::native_log2, v_log_f16, v_log_f32},
    {Ir::native_sin, v_sin_f16, v_sin_f32},
    {Ir::native_cos, v_cos_f16, v_cos_f32},
    {Ir::native_fract, v_fract_f16, v_fract_f32, v_fract_f64},
    {Ir::div_scale, kNoForm, v_div_scale_f32, v_div_scale_f64},
    {Ir::div_fmas, kNoForm, v_div_fmas_f32, v_div_fmas_f64},
    {Ir::div_fixup, v_div_fixup_f16, v_div_fixup_f32, v_div_fixup_f64},
    {.op = Ir::trig_preop, .v64 = v_trig_preop_f64},
    {.op = Ir::cube_id, .v32 = v_cubeid_f32},
    {.op = Ir::cube_sc, .v32 = v_cubesc_f32},
    {.op = Ir::cube_tc, .v32 = v_cubetc_f32},
    {.op = Ir::cube_ma, .v32 = v_cubema_f32},

    {.op = Ir::count_lanes_low, .v32 = v_mbcnt_lo_u32_b32},
    {.op = Ir::count_lanes_high, .v32 = v_mbcnt_hi_u32_b32},
    {.op = Ir::lane_gather, .v32 = ds_bpermute_b32},
    {.op = Ir::lane_scatter, .v32 = ds_permute_b32},
};

constexpr Forms int_comparison(ir::IntPredicate predicate) {
  switch (predicate) {
    case ir::IntPredicate::eq: return {.v32 = v_cmp_eq_u32, .v64 = v_cmp_eq_u64, .s32 = s_cmp_eq_u32, .s64 = s_cmp_eq_u64};
    case ir::IntPredicate::ne: return {.v32 = v_cmp_ne_u32, .v64 = v_cmp_ne_u64, .s32 = s_cmp_lg_u32, .s64 = s_cmp_lg_u64};
    case ir::IntPredicate::ult: return {.v32 = v_cmp_lt_u32, .v64 = v_cmp_lt_u64, .s32 = s_cmp_lt_u32};
    case ir::IntPredicate::ule: return {.v32 = v_cmp_le_u32, .v64 = v_cmp_le_u64, .s32 = s_cmp_le_u32};
    case ir::IntPredicate::ugt: return {.v32 = v_cmp_gt_u32, .v64 = v_cmp_gt_u64, .s32 = s_cmp_gt_u32};
    case ir::IntPredicate::uge: return {.v32 = v_cmp_ge_u32, .v64 = v_cmp_ge_u64, .s32 = s_cmp_ge_u32};
    case ir::IntPredicate::slt: return {.v32 = v_cmp_lt_i32, .v64 = v_cmp_lt_i64, .s32 = s_cmp_lt_i32};
    case ir::IntPredicate::sle: return {.v32 = v_cmp_le_i32, .v64 = v_cmp_le_i64, .s32 = s_cmp_le_i32};
    case ir::IntPredicate::sgt: return {.v32 = v_cmp_gt_i32, .v64 = v_cmp_gt_i64, .s32 = s_cmp_gt_i32};
    case ir::IntPredicate::sge: return {.v32 = v_cmp_ge_i32, .v64 = v_cmp_ge_i64, .s32 = s_cmp_ge_i32};
  }
  __builtin_unreachable();
}

#define LW_FLOAT_COMPARISON(name) {Ir::fcmp, v_cmp_##name##_f16, v_cmp_##name##_f32, v_cmp_##name##_f64}
/// This and the next are indexed by a predicate's set of outcomes, which is also how the hardware numbers them.
constexpr Forms kFloatComparisons[] = {
    LW_FLOAT_COMPARISON(f),   LW_FLOAT_COMPARISON(lt),  LW_FLOAT_COMPARISON(eq),  LW_FLOAT_COMPARISON(le),
    LW_FLOAT_COMPARISON(gt),  LW_FLOAT_COMPARISON(lg),  LW_FLOAT_COMPARISON(ge),  LW_FLOAT_COMPARISON(o),
    LW_FLOAT_COMPARISON(u),   LW_FLOAT_COMPARISON(nge), LW_FLOAT_COMPARISON(nlg), LW_FLOAT_COMPARISON(ngt),
    LW_FLOAT_COMPARISON(nle), LW_FLOAT_COMPARISON(neq), LW_FLOAT_COMPARISON(nlt), LW_FLOAT_COMPARISON(t),
};
#undef LW_FLOAT_COMPARISON

constexpr isa::Op kScalarFloatComparisons[] = {
    kNoForm,       s_cmp_lt_f32,  s_cmp_eq_f32,  s_cmp_le_f32,  s_cmp_gt_f32,  s_cmp_lg_f32,  s_cmp_ge_f32,  s_cmp_o_f32,
    s_cmp_u_f32,   s_cmp_nge_f32, s_cmp_nlg_f32, s_cmp_ngt_f32, s_cmp_nle_f32, s_cmp_neq_f32, s_cmp_nlt_f32, kNoForm,
};

struct ScalarFloat {
  Ir op;
  isa::Op form;
  ir::Type from = ir::Type::b32;
  ir::Type to = ir::Type::b32;
};
constexpr ScalarFloat kScalarFloats[] = {
    {Ir::fadd, s_add_f32},     {Ir::fsub, s_sub_f32},   {Ir::fmul, s_mul_f32},     {Ir::fma, s_fmac_f32},
    {Ir::fmin, s_min_f32},     {Ir::fmax, s_max_f32},   {Ir::fcanonicalize, s_max_f32},
    {Ir::ffloor, s_floor_f32}, {Ir::fceil, s_ceil_f32}, {Ir::ftrunc, s_trunc_f32}, {Ir::frint, s_rndne_f32},
    {Ir::signed_to_float, s_cvt_f32_i32}, {Ir::unsigned_to_float, s_cvt_f32_u32},
    {Ir::float_to_signed, s_cvt_i32_f32}, {Ir::float_to_unsigned, s_cvt_u32_f32},
    {Ir::fconvert, s_cvt_f32_f16, ir::Type::b16}, {Ir::fconvert, s_cvt_f16_f32, ir::Type::b32, ir::Type::b16},
    {Ir::pack_toward_zero, s_cvt_pk_rtz_f16_f32},
};
// clang-format on

constexpr auto kByOp = [] {
  std::array<Forms, ir::kOps.size()> by_op{};
  for (const Forms& row : kRows) by_op[static_cast<size_t>(row.op)] = row;
  return by_op;
}();

}  // namespace

const Forms& forms_of(ir::Op op) { return kByOp[static_cast<size_t>(op)]; }

isa::Op scalar_float_form(const ir::Function& fn, const ir::Inst& inst) {
  for (const ScalarFloat& row : kScalarFloats) {
    if (row.op == inst.op && row.to == inst.type && row.from == fn[inst.operand(0)].type) return row.form;
  }
  return kNoForm;
}

isa::Op scalar_comparison(const ir::Function& fn, const ir::Inst& comparison, Target target) {
  const ir::Type type = fn[comparison.operand(0)].type;
  const isa::Op op =
      comparison.op == Ir::icmp ? int_comparison(comparison.as<ir::IntPredicate>()).scalar(type)
      : type == ir::Type::b32   ? kScalarFloatComparisons[outcomes_of(comparison.as<ir::FloatPredicate>())]
                                : kNoForm;
  return op != kNoForm && isa::is_available(op, target) ? op : kNoForm;
}

isa::Op vector_comparison(ir::IntPredicate predicate, ir::Type type) {
  return int_comparison(predicate).vector(type);
}

isa::Op vector_comparison(ir::FloatPredicate predicate, ir::Type type) {
  return kFloatComparisons[outcomes_of(predicate)].vector(type);
}

}  // namespace lanewise::codegen
