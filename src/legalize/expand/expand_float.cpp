// Float division, square root, remainder and rounding. native_rcp and native_sqrt are taken to be
// good to 1 ulp in b32, where they flush denormals; native_rcp and native_rsq to 2^-22 in b64.

#include <cmath>

#include "legalize/expand/expansions.h"
#include "target/model/float_classes.h"

namespace lanewise::legalize {

using namespace ir;
using enum FloatPredicate;

namespace {

/// The least allowed error, in tenths of an ulp, at which each shorter sequence is used: one native
/// instruction, a product with a rounded constant reciprocal, and a product with `native_rcp`.
constexpr uint64_t kNativeError = 10;
constexpr uint64_t kConstantReciprocalError = 15;
constexpr uint64_t kReciprocalProductError = 25;

uint32_t allowed_error(const Inst& inst) { return inst.as<Accuracy>().tenths_of_ulp; }

struct Format {
  int precision;
  int least_exponent;  ///< Of a normal number.
};

Format format_of(Type type) {
  if (type == Type::b16) return {11, -14};
  return type == Type::b32 ? Format{24, -126} : Format{53, -1022};
}

/// 1 / divisor, if it is a normal constant and multiplying by it is accurate enough.
Value constant_reciprocal(Emitter& e, const Inst& inst) {
  const Value divisor = inst.operand(1);
  const double number = e.float_constant(divisor).value_or(0);
  const double limit = std::ldexp(1, -format_of(inst.type).least_exponent);
  if (!(std::fabs(number) <= limit && std::fabs(number) >= 1 / limit)) return {};
  int exponent = 0;
  const bool allowed = std::fabs(std::frexp(number, &exponent)) == 0.5 ||
                       allowed_error(inst) >= kConstantReciprocalError ||
                       inst.flags.has_any({Flag::reciprocal, Flag::approximate});
  return allowed ? e.float_like(divisor, 1 / number) : Value();
}

Value native_reciprocal(Emitter& e, const Inst& inst) {
  const Inst& divisor = e.function()[inst.operand(1)];
  const bool fuses = divisor.op == Op::native_sqrt && inst.flags.has_any({Flag::approximate, Flag::contract});
  return fuses ? e.op(Op::native_rsq, divisor.operand(0)) : e.op(Op::native_rcp, inst.operand(1));
}

bool is_unit(const Emitter& e, Value value) { return std::fabs(e.float_constant(value).value_or(0)) == 1; }

Value times_reciprocal(Emitter& e, Value dividend, Value inverse) {
  if (!is_unit(e, dividend)) return e.fmul(dividend, inverse);
  return e.float_constant(dividend) == 1 ? inverse : e.op(Op::fneg, inverse);
}

/// Divides the mantissas, so that neither the reciprocal's operand nor its result is denormal.
/// `dividend` is none for 1.
Value divide_mantissas(Emitter& e, Value dividend, Value divisor) {
  Value quotient = e.op(Op::native_rcp, e.op(Op::frexp_mantissa, divisor));
  Value exponent = e.b32(0);
  if (dividend) {
    quotient = e.fmul(e.op(Op::frexp_mantissa, dividend), quotient);
    exponent = e.op(Op::frexp_exponent, dividend);
  }
  return e.op(Op::fldexp, quotient, e.sub(exponent, e.op(Op::frexp_exponent, divisor)));
}

Value divide_singles(Emitter& e, const Inst& inst) {
  const Value dividend = inst.operand(0);
  const Value divisor = inst.operand(1);
  const bool denormals = e.keeps_single_denormals();
  if (allowed_error(inst) >= kNativeError && (is_unit(e, dividend) || inst.flags.has(Flag::reciprocal)))
    return times_reciprocal(e, dividend,
                            denormals ? divide_mantissas(e, {}, divisor) : native_reciprocal(e, inst));
  if (allowed_error(inst) < kReciprocalProductError) return {};
  if (denormals) return divide_mantissas(e, dividend, divisor);
  // The reciprocal of a huge divisor would be flushed.
  const Value huge = e.fcmp(ogt, e.op(Op::fabs, divisor), e.float_like(divisor, 0x1p96));
  const Value scale = e.select(huge, e.float_like(divisor, 0x1p-32), e.float_like(divisor, 1));
  return e.fmul(e.fmul(dividend, e.op(Op::native_rcp, e.fmul(divisor, scale))), scale);
}

/// Selection's exact division needs its residuals, which are down to 2^(-2 * precision) of the dividend.
/// Where it cannot switch denormals on for them, a tiny dividend is raised, and the divisor with it. If that
/// one overflows, the quotient rounds to zero anyway.
Value divide_in_any_mode(Emitter& e, const Inst& inst) {
  if (!e.function().float_mode.may_flush || inst.as<Accuracy>().is_scaled) return {};
  const Format format = format_of(inst.type);
  const int raise = 2 * format.precision + 2;
  const Value limit = e.float_like(inst.operand(0), std::ldexp(1, format.least_exponent + raise));
  const Value tiny = e.fcmp(olt, e.op(Op::fabs, inst.operand(0)), limit);
  // Even a scaling by 1 could flush a denormal.
  const auto raised = [&](Value x) { return e.select(tiny, e.op(Op::fldexp, x, e.b32(raise)), x); };
  const Value dividend = raised(inst.operand(0));
  const Value divisor = raised(inst.operand(1));
  return e.builder().emit(Op::fdiv, inst.type, {dividend, divisor}, Accuracy{.is_scaled = true}, inst.flags);
}

/// After one correction the b32 quotient is exact if b32 can hold it, and otherwise within about 2^-24
/// of the truth. A ratio of two 11-bit numbers that is not a 12-bit midpoint is over 2^-23 from one,
/// so rounding again to b16 is harmless.
Value divide_halves(Emitter& e, const Inst& inst) {
  const Value dividend = e.to_single(inst.operand(0));
  const Value divisor = e.to_single(inst.operand(1));
  const Value inverse = e.op(Op::native_rcp, divisor);
  const Value quotient = times_reciprocal(e, dividend, inverse);
  if (allowed_error(inst) >= kNativeError || inst.flags.has(Flag::reciprocal)) return e.to_half(quotient);
  const Value corrected = e.fma(e.residual(divisor, quotient, dividend), inverse, quotient);
  return e.to_half(e.op(Op::div_fixup, corrected, divisor, dividend));
}

/// One Newton step: good to 2^-44.
Value double_reciprocal(Emitter& e, Value divisor) {
  const Value inverse = e.op(Op::native_rcp, divisor);
  return e.fma(e.residual(divisor, inverse, e.float_like(divisor, 1)), inverse, inverse);
}

Value divide_doubles_approximately(Emitter& e, const Inst& inst) {
  const Value dividend = inst.operand(0);
  const Value divisor = inst.operand(1);
  const Value inverse = double_reciprocal(e, divisor);
  const Value quotient = times_reciprocal(e, dividend, inverse);
  const Value corrected = e.fma(e.residual(divisor, quotient, dividend), inverse, quotient);
  if (inst.flags.has_all({Flag::no_infinities, Flag::no_signed_zeros})) return corrected;
  return e.op(Op::div_fixup, corrected, divisor, dividend);
}

/// Tuckerman's test: the root of x rounds to above s exactly when x > s * next(s). The residual is
/// NaN or zero for zeros, infinities and NaNs, which therefore stay.
Value round_root_up(Emitter& e, Value x, Value root) {
  const Value next = e.add(root, e.integer_like(root, 1));
  return e.select(e.fcmp(ogt, e.residual(next, root, x), e.float_like(x, 0)), next, root);
}

Value single_root(Emitter& e, Value x, bool relaxed) {
  if (relaxed && !e.keeps_single_denormals()) return e.op(Op::native_sqrt, x);
  // The residuals, 2^-48 of x or more, must not be flushed.
  const Value tiny = e.fcmp(olt, x, e.float_like(x, 0x1p-64));
  x = e.scale_if(tiny, x, 64);
  const Value estimate = e.op(Op::native_sqrt, x);
  if (relaxed) return e.scale_if(tiny, estimate, -32);
  const Value previous = e.add(estimate, e.b32(UINT32_MAX));
  const Value too_high = e.fcmp(ole, e.residual(previous, estimate, x), e.float_like(x, 0));
  return e.scale_if(tiny, e.select(too_high, previous, round_root_up(e, x, estimate)), -32);
}

/// The root of a half can be as little as 1/2 ulp of b32 below a midpoint between halves, but is
/// always over 3 ulps away when above one. So lowering it by 1 to 2 ulps outweighs native_sqrt's error.
Value half_root(Emitter& e, Value x) {
  return e.to_half(e.fmul(e.op(Op::native_sqrt, e.to_single(x)), 1 - 0x1p-23));
}

/// A Goldschmidt step and a Newton step (Markstein, 2004). The first aims 2^-48 low, so that both
/// g ~ sqrt(x) and h ~ 1 / (2 sqrt(x)) err downwards, and then so does the second, by under 2^-80.
/// Its result is the right one or the one below.
Value double_root(Emitter& e, Value x, bool relaxed) {
  constexpr uint32_t kZerosAndPlusInfinity = model::kClassZeros | model::kClassPlusInfinity;
  const Value tiny = e.fcmp(olt, x, e.float_like(x, 0x1p-767));
  x = e.scale_if(tiny, x, 256);
  const Value estimate = e.op(Op::native_rsq, x);
  Value g = e.fmul(x, estimate);
  Value h = e.fmul(estimate, 0.5);
  const Value error = e.residual(g, h, e.float_like(x, relaxed ? 0.5 : 0.5 - 0x1p-48));
  g = e.fma(g, error, g);
  h = e.fma(h, error, h);
  g = e.fma(e.residual(g, g, x), h, g);
  if (!relaxed) g = round_root_up(e, x, g);
  const Value is_own_root = e.builder().emit(Op::fclass, Type::b1, {x, e.b32(kZerosAndPlusInfinity)});
  return e.select(is_own_root, x, e.scale_if(tiny, g, -128));
}

/// Long division of the mantissas, many bits at a time. The running remainder stays below 1 and a
/// multiple of the divisor's ulp, so every step is exact; the digit is within 3/4 of the true ratio,
/// so it ends smaller than the divisor. An infinite x or a zero y makes it NaN, as they should.
Value remainder(Emitter& e, Value x, Value y) {
  const bool is_double = e.type_of(x) == Type::b64;
  const Value x_size = e.op(Op::fabs, x);
  const Value y_size = e.op(Op::fabs, y);
  const Value dividend = e.op(Op::frexp_mantissa, x_size);
  const Value divisor = e.op(Op::frexp_mantissa, y_size);
  const Value inverse = is_double ? double_reciprocal(e, divisor) : e.op(Op::native_rcp, divisor);
  const Value y_exponent = e.convert(Op::frexp_exponent, Type::b32, y_size);
  const Value all_bits = e.sub(e.convert(Op::frexp_exponent, Type::b32, x_size), y_exponent);

  e.begin_loop();
  const Value carried = e.carry(dividend);
  const Value bits = e.carry(all_bits);
  const Value step = e.op(Op::smin, bits, e.b32(is_double ? 40 : 19));
  const Value shifted = e.op(Op::fldexp, carried, step);
  const Value rest = e.residual(e.op(Op::frint, e.fmul(shifted, inverse)), divisor, shifted);
  const Value bits_left = e.sub(bits, step);
  e.carry_next(carried, rest);
  e.carry_next(bits, bits_left);
  e.repeat_while(e.icmp(IntPredicate::ne, bits_left, e.b32(0)));

  const Value negative = e.fcmp(olt, rest, e.float_like(x, 0));
  const Value mantissa = e.select(negative, e.op(Op::fadd, rest, divisor), rest);
  const Value result = e.op(Op::fcopysign, e.op(Op::fldexp, mantissa, y_exponent), x);
  return e.select(e.fcmp(olt, x_size, y_size), x, result);
}

}  // namespace

Value expand_fdiv(Emitter& e, const Inst& inst) {
  if (const Value inverse = constant_reciprocal(e, inst))
    return e.builder().op(Op::fmul, {inst.operand(0), inverse}, inst.flags);
  if (inst.flags.has(Flag::approximate)) {
    if (inst.type == Type::b64) return divide_doubles_approximately(e, inst);
    return times_reciprocal(e, inst.operand(0), native_reciprocal(e, inst));
  }
  if (inst.type == Type::b16) return divide_halves(e, inst);
  const Value relaxed = inst.type == Type::b32 ? divide_singles(e, inst) : Value();
  return relaxed ? relaxed : divide_in_any_mode(e, inst);
}

Value expand_fsqrt(Emitter& e, const Inst& inst) {
  const Value x = inst.operand(0);
  const bool approximate = inst.flags.has(Flag::approximate);
  const bool relaxed = approximate || allowed_error(inst) >= kNativeError;
  if (inst.type == Type::b64) return double_root(e, x, relaxed);
  if (inst.type == Type::b32 && !approximate) return single_root(e, x, relaxed);
  return relaxed ? e.op(Op::native_sqrt, x) : half_root(e, x);
}

Value expand_frem(Emitter& e, const Inst& inst) {
  if (inst.type != Type::b16) return remainder(e, inst.operand(0), inst.operand(1));
  const Value x = e.to_single(inst.operand(0));
  return e.to_half(remainder(e, x, e.to_single(inst.operand(1))));
}

/// Adding the float just below 1/2 rounds up to the next integer exactly from the halfway point on.
Value expand_fround(Emitter& e, const Inst& inst) {
  const Value x = inst.operand(0);
  const double almost_half = 0.5 - std::ldexp(0.5, -format_of(inst.type).precision);
  return e.op(Op::ftrunc, e.op(Op::fadd, x, e.op(Op::fcopysign, e.float_like(x, almost_half), x)));
}

}  // namespace lanewise::legalize
