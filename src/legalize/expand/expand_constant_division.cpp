// Division by a constant as multiplication by a scaled reciprocal (Granlund and Montgomery, 1994).
//
// If m * d = 2^p + e, then n * m / 2^p = n / d + n * e / (d * 2^p). While n * e < 2^p the second
// term is below 1 / d, too little to reach the next integer, so floor(n * m / 2^p) is the quotient.

#include "legalize/expand/expansions.h"
#include "support/bits.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

using Wide = __uint128_t;

struct Magic {
  uint64_t multiplier;
  unsigned power;
};

/// The least p from `least_power` on that is exact for dividends up to `greatest`, if its
/// multiplier fits in `multiplier_bits`. The divisor is at most 2^63.
std::optional<Magic> find_magic(uint64_t divisor, uint64_t greatest, unsigned least_power,
                                unsigned multiplier_bits, bool greatest_is_negative = false) {
  for (unsigned power = least_power; power < 128; ++power) {
    const Wide scale = Wide{1} << power;
    const Wide multiplier = (scale + divisor - 1) / divisor;
    if (multiplier > low_bits(multiplier_bits)) break;
    if ((multiplier * divisor - scale) * greatest < scale + (greatest_is_negative ? 1 : 0))
      return Magic{static_cast<uint64_t>(multiplier), power};
  }
  return std::nullopt;
}

Value multiply_high(Emitter& e, Value dividend, Magic magic) {
  const Value high = unsigned_high_product(e, dividend, e.integer_like(dividend, magic.multiplier));
  return e.shift(Op::lshr, high, magic.power - e.width_of(dividend));
}

/// The high half of a signed value times an unsigned constant.
Value mixed_high_product(Emitter& e, Value value, uint64_t multiplier) {
  const Value factor = e.integer_like(value, multiplier);
  if (e.type_of(value) == Type::b64) {
    const Value high = unsigned_high_product(e, value, factor);
    return e.sub(high, e.op(Op::bit_and, e.sign_mask(value), factor));
  }
  const Value high = e.op(Op::smul_high, value, factor);
  return multiplier > INT32_MAX ? e.add(high, value) : high;
}

Value divide_signed_by_positive(Emitter& e, Value dividend, uint64_t divisor) {
  const unsigned width = e.width_of(dividend);
  if (divisor == 1) return dividend;
  if (!e.may_be_negative(dividend)) return divide_unsigned_by_constant(e, dividend, divisor);
  if (std::has_single_bit(divisor)) {
    const Value bias = e.op(Op::bit_and, e.sign_mask(dividend), e.integer_like(dividend, divisor - 1));
    return e.shift(Op::ashr, e.add(dividend, bias), std::countr_zero(divisor));
  }
  // At p = width + floor(log2 d), e < d and |n| <= 2^(width - 1) give |n| * e < 2^p: there is always
  // one. For a negative n the product falls just short of n / d, so its floor is the quotient less 1,
  // even where |n| * e is 2^p.
  const uint64_t greatest = uint64_t{1} << (e.signed_bits(dividend) - 1);
  const Magic magic = find_magic(divisor, greatest, width, width, true).value_or(Magic{});
  const Value high = mixed_high_product(e, dividend, magic.multiplier);
  const Value floor = e.shift(Op::ashr, high, magic.power - width);
  return e.sub(floor, e.sign_mask(dividend));
}

/// Newton's iteration modulo 2^64. An odd number is its own inverse to three bits.
uint64_t inverse_of_odd(uint64_t odd) {
  uint64_t inverse = odd;
  for (unsigned bits = 3; bits < 64; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

}  // namespace

Value divide_unsigned_by_constant(Emitter& e, Value dividend, uint64_t divisor) {
  const unsigned width = e.width_of(dividend);
  const unsigned bits = e.unsigned_bits(dividend);
  const uint64_t greatest = low_bits(bits);
  const unsigned zeros = std::countr_zero(divisor);
  if (divisor > greatest) return e.integer_like(dividend, 0);
  if (std::has_single_bit(divisor)) return e.shift(Op::lshr, dividend, zeros);
  if (divisor > greatest / 2) {
    const Value reaches = e.icmp(IntPredicate::uge, dividend, e.integer_like(dividend, divisor));
    return e.convert(Op::zext, e.type_of(dividend), reaches);
  }
  if (width == 32 && bits <= 24) {
    // The 24-bit multiplier runs at four times the rate of the full one.
    if (const auto magic = find_magic(divisor, greatest, 0, std::min(32 - bits, 24U)))
      return e.shift(Op::lshr, e.op(Op::umul24, dividend, e.b32(magic->multiplier)), magic->power);
  }
  if (const auto magic = find_magic(divisor, greatest, width, width))
    return multiply_high(e, dividend, *magic);

  // Rounding the multiplier up errs by over half of d, so rounding it down errs by less, and adding 1
  // to n makes up for that (Robison, 2005). The sum may saturate: the last n has a quotient of its own
  // only if d divides 2^width - 1, and for such a d rounding up works.
  const unsigned power = width + std::bit_width(divisor) - 1;
  const Value next = saturating_unsigned_sum(e, dividend, e.integer_like(dividend, 1));
  return multiply_high(e, next, {static_cast<uint64_t>((Wide{1} << power) / divisor), power});
}

Value divide_signed_by_constant(Emitter& e, Value dividend, int64_t divisor) {
  const auto bits = static_cast<uint64_t>(divisor);
  if (divisor > 0) return divide_signed_by_positive(e, dividend, bits);
  return e.negate(divide_signed_by_positive(e, dividend, -bits));
}

Value divide_exactly_by_constant(Emitter& e, Value dividend, uint64_t divisor, bool is_signed) {
  const unsigned zeros = std::countr_zero(divisor);
  const uint64_t odd = is_signed ? sign_extend(divisor, e.width_of(dividend)) >> zeros : divisor >> zeros;
  const Value shifted = e.shift(is_signed ? Op::ashr : Op::lshr, dividend, zeros);
  return odd == 1 ? shifted : e.mul(shifted, e.integer_like(dividend, inverse_of_odd(odd)));
}

}  // namespace lanewise::legalize
