// Exact integer division from the approximate float reciprocal, after Rodeheffer, "Software Integer
// Division" (2008). Relative errors below are in units of u = 2^-24: a rounding costs 1, and
// native_rcp, taken to be a whole ulp from the correctly rounded result, costs 3.

#include "legalize/expand/expansions.h"
#include "support/bits.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

/// Magnitudes of dividends that `divide_small` takes have at most this many bits. Its comment derives the
/// bound.
constexpr unsigned kSmallBits = 20;

struct Division {
  Value dividend;
  Value divisor;
  bool is_signed;
  bool wants_remainder;
  bool exact;
};

Value to_single(Emitter& e, Value integer) { return e.convert(Op::unsigned_to_float, Type::b32, integer); }
Value to_integer(Emitter& e, Value single) { return e.convert(Op::float_to_unsigned, Type::b32, single); }

/// An integer z, with Z = 2^width / d and 0 < Z - z < 2^-20 * Z + 1. Converting d costs at most 2u,
/// the reciprocal 3u and the product 1u; lowering the scale by 8u keeps the sum between -14u and -2u.
Value estimate_reciprocal(Emitter& e, Value divisor) {
  constexpr double kScale = 0x1p32 * (1 - 0x1p-21);
  if (e.type_of(divisor) == Type::b32)
    return to_integer(e, e.fmul(e.op(Op::native_rcp, to_single(e, divisor)), kScale));
  const Value high = to_single(e, e.high(divisor));
  const Value low = to_single(e, e.low(divisor));
  const Value whole = e.fma(high, e.float_like(high, 0x1p32), low);
  const Value scaled = e.fmul(e.op(Op::native_rcp, whole), kScale);
  const Value fraction = to_integer(e, e.fmul(e.op(Op::native_fract, scaled), 0x1p32));
  return e.pair(fraction, to_integer(e, scaled));
}

/// An integer z with 0 < Z - z < 2. A Newton step takes the gap g = Z - z to between g^2 / Z and
/// g^2 / Z + 1, and never widens it. For Z < 4 the estimate is close enough already. Otherwise
/// g^2 / Z < 2^-40 * Z + 0.26, which is below 1 for b32; for b64 a second step squares the first term.
Value reciprocal(Emitter& e, Value divisor) {
  Value z = estimate_reciprocal(e, divisor);
  const Value negated = e.negate(divisor);
  for (unsigned step = 0; step < e.width_of(divisor) / 32; ++step)
    z = e.add(z, unsigned_high_product(e, z, e.mul(negated, z)));
  return z;
}

/// n * z / 2^width falls short of n / d by less than 2 * n / 2^width. So the first quotient is at most
/// 2 too low, and at most 1 if n <= 2^(width - 1), as the magnitude of every signed number is.
Value divide_unsigned(Emitter& e, Value dividend, Value divisor, unsigned corrections, bool wants_remainder) {
  const Type type = e.type_of(dividend);
  Value quotient = unsigned_high_product(e, dividend, reciprocal(e, divisor));
  Value remainder = e.sub(dividend, e.mul(quotient, divisor));
  for (unsigned left = corrections; left > 0; --left) {
    const bool selects = !wants_remainder || type == Type::b64;
    const Value too_low = selects ? e.icmp(IntPredicate::uge, remainder, divisor) : Value();
    if (!wants_remainder) quotient = e.add(quotient, e.convert(Op::zext, type, too_low));
    if (!wants_remainder && left == 1) break;
    // A difference that wraps is greater than what it came from.
    const Value reduced = e.sub(remainder, divisor);
    remainder =
        type == Type::b32 ? e.op(Op::umin, remainder, reduced) : e.select(too_low, reduced, remainder);
  }
  return wants_remainder ? remainder : quotient;
}

Value divide_signed(Emitter& e, const Division& division) {
  const Value dividend = magnitude(e, division.dividend);
  const Value divisor = magnitude(e, division.divisor);
  const Value result = divide_unsigned(e, dividend, divisor, 1, division.wants_remainder);
  Value signs = e.may_be_negative(division.dividend) ? division.dividend : Value();
  if (!division.wants_remainder && e.may_be_negative(division.divisor))
    signs = signs ? e.op(Op::bit_xor, signs, division.divisor) : division.divisor;
  return signs ? e.negate_if(result, e.sign_mask(signs)) : result;
}

/// (|n| + 1/2) / |d| has the integer part of |n / d| and is at least 1 / (2 |d|) from any integer. The
/// float's error is 5u of it, which is less than that while |n| <= 2^20: no correction is needed.
Value divide_small(Emitter& e, const Division& division) {
  const Op to_float = division.is_signed ? Op::signed_to_float : Op::unsigned_to_float;
  const Value dividend = e.convert(to_float, Type::b32, division.dividend);
  const Value inverse = e.op(Op::native_rcp, e.convert(to_float, Type::b32, division.divisor));
  Value half = e.float_like(dividend, 0.5);
  if (division.is_signed) half = e.op(Op::fcopysign, half, dividend);
  const Value quotient = e.fmul(e.op(Op::fadd, dividend, half), inverse);
  return e.convert(division.is_signed ? Op::float_to_signed : Op::float_to_unsigned, Type::b32, quotient);
}

Value divide_by_constant(Emitter& e, const Division& division, uint64_t divisor) {
  const Value dividend = division.dividend;
  if (division.exact) return divide_exactly_by_constant(e, dividend, divisor, division.is_signed);
  if (!division.is_signed) return divide_unsigned_by_constant(e, dividend, divisor);
  return divide_signed_by_constant(e, dividend, sign_extend(divisor, e.width_of(dividend)));
}

unsigned bits_needed(const Emitter& e, const Division& division, Value value) {
  return division.is_signed ? e.signed_bits(value) : e.unsigned_bits(value);
}

Value from_quotient(Emitter& e, const Division& division, Value quotient) {
  if (!division.wants_remainder) return quotient;
  // If the dividend fits in 24 bits then so does the divisor, or else the quotient is 0.
  Op multiply = Op::mul;
  if (e.type_of(quotient) == Type::b32 && bits_needed(e, division, division.dividend) < 24)
    multiply = division.is_signed ? Op::smul24 : Op::umul24;
  return e.sub(division.dividend, e.op(multiply, quotient, division.divisor));
}

Value divide(Emitter& e, const Division& division) {
  const unsigned width = e.width_of(division.dividend);
  if (const uint64_t divisor = e.function().constant_bits(division.divisor).value_or(0)) {
    if (division.wants_remainder && !division.is_signed && std::has_single_bit(divisor))
      return e.op(Op::bit_and, division.dividend, e.integer_like(division.dividend, divisor - 1));
    return from_quotient(e, division, divide_by_constant(e, division, divisor));
  }
  const unsigned bits = bits_needed(e, division, division.dividend);
  if (width == 32 && bits <= kSmallBits) return from_quotient(e, division, divide_small(e, division));
  if (division.is_signed) return divide_signed(e, division);
  return divide_unsigned(e, division.dividend, division.divisor, bits < width ? 1 : 2,
                         division.wants_remainder);
}

/// A b64 division whose operands both fit in b32.
Value divide_narrow(Emitter& e, Division division) {
  const bool may_be_minus_one =
      e.function().constant_bits(division.divisor).value_or(UINT64_MAX) == UINT64_MAX;
  division.dividend = e.convert(Op::trunc, Type::b32, division.dividend);
  division.divisor = e.convert(Op::trunc, Type::b32, division.divisor);
  const Value result = divide(e, division);
  if (!division.is_signed) return e.convert(Op::zext, Type::b64, result);
  if (division.wants_remainder || !may_be_minus_one) return e.convert(Op::sext, Type::b64, result);
  // -2^31 / -1 wraps in b32, so a quotient is negative only if the operands' signs differ too.
  const Value signs = e.op(Op::bit_xor, division.dividend, division.divisor);
  return e.pair(result, e.sign_mask(e.op(Op::bit_and, result, signs)));
}

}  // namespace

Value expand_division(Emitter& e, const Inst& inst) {
  const bool wants_remainder = inst.op == Op::urem || inst.op == Op::srem;
  Division division{.dividend = inst.operand(0),
                    .divisor = inst.operand(1),
                    .is_signed = inst.op == Op::sdiv || inst.op == Op::srem,
                    .wants_remainder = wants_remainder,
                    .exact = inst.flags.has(Flag::exact) && !wants_remainder};
  if (!e.may_be_negative(division.dividend) && !e.may_be_negative(division.divisor))
    division.is_signed = false;
  const bool narrow = inst.type == Type::b64 && bits_needed(e, division, division.dividend) <= 32 &&
                      bits_needed(e, division, division.divisor) <= 32;
  return narrow ? divide_narrow(e, division) : divide(e, division);
}

}  // namespace lanewise::legalize
