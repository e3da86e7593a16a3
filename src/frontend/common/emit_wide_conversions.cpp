// Conversions between floats and integers of more than 64 bits.

#include "frontend/common/emit_floats.h"
#include "ir/idioms.h"

namespace lanewise::frontend {

using ir::IntPredicate;

/// The top 64 bits of the magnitude are converted, and scaled. Their last bit stands for all that were
/// dropped, which is all that rounding needs to know of those.
Scalar wide_integer_to_float(Emitter& out, Scalar value, Sign sign, Element to) {
  const unsigned bits = value.bits();
  const Scalar magnitude = sign == Sign::extend ? integer_abs(out, value) : value;
  const Value zeros = count_zeros(out, Op::leading_zeros, magnitude, true).value();
  const Scalar dropped = out.scalar(out.op(Op::usub_sat, {out.b32(bits - 64), zeros}), {32});
  const Scalar count = resize(out, dropped, bits, Sign::zero);
  const Scalar top = integer_binary(out, Op::lshr, magnitude, count);
  const Value is_inexact =
      integer_compare(out, IntPredicate::ne, integer_binary(out, Op::shl, top, count), magnitude);
  const Scalar sticky = integer_binary(out, Op::bit_or, resize(out, top, 64, Sign::zero),
                                       resize(out, boolean(out, is_inexact), 64, Sign::zero));
  const Scalar result = float_ldexp(out, integer_to_float(out, sticky, Sign::zero, to), dropped, {});
  if (sign == Sign::zero) return result;
  return out.choose(integer_compare(out, IntPredicate::slt, value, integer_constant(out, bits, 0)),
                    float_operation(out, Op::fneg, std::array{result}, {}), result);
}

/// Shifts the significand of the double that holds the value exactly.
Scalar float_to_wide_integer(Emitter& out, Scalar value, unsigned bits, Sign sign, bool saturate) {
  constexpr unsigned kFractionBits = ir::fraction_bits(64);
  constexpr uint32_t kBias = 1023, kInfinite = 2047;
  const Value number = convert_float(out, value, kDouble).value();
  const Value high = out.extract(number, 1);
  const Value exponent = out.op(Op::ubfe, {high, out.b32(kFractionBits - 32), out.b32(11)});
  const Value significand =
      out.with_constant(Op::bit_or, out.with_constant(Op::bit_and, number, low_bits(kFractionBits)),
                        uint64_t{1} << kFractionBits);
  const Value whole = out.b32(kBias + kFractionBits);
  const Value down = out.with_constant(Op::umin, out.op(Op::usub_sat, {whole, exponent}), 63);
  const Scalar up = out.scalar(out.op(Op::usub_sat, {exponent, whole}), {32});
  const Scalar truncated = out.scalar(out.op(Op::lshr, {significand, down}), {64});
  const Scalar magnitude = integer_binary(out, Op::shl, resize(out, truncated, bits, Sign::zero),
                                          resize(out, up, bits, Sign::zero));

  const Scalar zero = integer_constant(out, bits, 0);
  const Value is_negative = out.compare_with(IntPredicate::slt, high, 0);
  const bool is_signed = sign == Sign::extend;
  const Scalar result =
      out.choose(is_negative, is_signed ? integer_binary(out, Op::sub, zero, magnitude) : zero, magnitude);
  if (!saturate) return result;
  const Value is_large =
      out.compare_with(IntPredicate::uge, exponent, std::min(kBias + bits - (is_signed ? 1 : 0), kInfinite));
  const Scalar limit =
      out.choose(is_negative, integer_limit(out, bits, sign, false), integer_limit(out, bits, sign, true));
  return out.choose(out.fcmp(ir::FloatPredicate::uno, number, number), zero,
                    out.choose(is_large, limit, result));
}

}  // namespace lanewise::frontend
