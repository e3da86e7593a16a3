#include "frontend/common/emit_rounding.h"

namespace lanewise::frontend {
namespace {

using ir::FloatPredicate;
using ir::IntPredicate;

/// Floats of one sign are in the order of their bits, so adding 1 to those gives the next one away from zero.
/// `is_short` and `is_over` say that the result's magnitude is below or above the exact one.
Scalar reround(Emitter& out, Scalar result, Value is_short, Value is_over, Value rounding) {
  const auto is = [&](Rounding wanted) {
    return out.compare_with(IntPredicate::eq, rounding, static_cast<uint32_t>(wanted));
  };
  const Scalar bits = scalar_from_dwords(out, scalar_to_dwords(out, result), {result.bits()});
  const Value negative = integer_compare(out, IntPredicate::slt, bits, integer_constant(out, bits.bits(), 0));
  const Value outward = out.select(negative, is(Rounding::down), is(Rounding::up));
  const Value inward = out.op(
      Op::bit_or, {is(Rounding::toward_zero), out.select(negative, is(Rounding::up), is(Rounding::down))});
  const auto step = [&](Op op, Scalar from, Value wrong, Value wanted) {
    const Scalar one = boolean(out, out.op(Op::bit_and, {wrong, wanted}));
    return integer_binary(out, op, from, resize(out, one, bits.bits(), Sign::zero));
  };
  const Scalar moved = step(Op::sub, step(Op::add, bits, is_short, outward), is_over, inward);
  const Scalar number = scalar_from_dwords(out, scalar_to_dwords(out, moved), result.element);
  // The step may have made a denormal that the mode flushes.
  return result.element.kind == Kind::bfloat
             ? number
             : float_operation(out, Op::fcanonicalize, std::array{number}, {});
}

/// `left - first * second` has the sign of what the result's magnitude lacks, and is NaN if it is exact for a
/// zero, an infinity or a NaN among the operands.
Scalar reround_by_residual(Emitter& out, Scalar result, Value left, Value first, Value second,
                           Value rounding) {
  const Value residual = out.op(Op::fma, {out.op(Op::fneg, {first}), second, left});
  const Value zero = out.constant(out.type_of(residual), 0);
  return reround(out, result, out.fcmp(FloatPredicate::ogt, residual, zero),
                 out.fcmp(FloatPredicate::olt, residual, zero), rounding);
}

/// At least as wide as a float.
Value magnitude(Emitter& out, Scalar value) {
  return out.op(Op::fabs, {(value.bits() == 16 ? convert_float(out, value, kFloat) : value).value()});
}

Value exponent_of(Emitter& out, Value value) { return out.emit(Op::frexp_exponent, Type::b32, {value}); }

}  // namespace

Value read_mode(Emitter& out, int field) {
  return out.emit(Op::get_mode, Type::b32, {}, static_cast<ir::Immediate>(field));
}

void write_mode(Emitter& out, int field, Value bits) {
  out.emit(Op::set_mode, Type::none, {bits}, static_cast<ir::Immediate>(field));
}

Value current_rounding(Emitter& out, Element element) {
  const bool as_single = element == kFloat || element.kind == Kind::bfloat;
  return read_mode(out, model::hardware_register_field(model::kHwRegMode, as_single ? 0 : 2, 2));
}

Scalar pinned(Emitter& out, Scalar value) {
  return {out.generate(value.limbs.size(), [&](unsigned i) { return out.op(Op::pin, {value.limbs[i]}); }),
          value.element};
}

Scalar narrow_float(Emitter& out, Scalar value, Element to, Rounding rounding) {
  const auto convert = [&](std::span<const Scalar> in) { return convert_float(out, in[0], to); };
  if (rounding == Rounding::nearest) return rounding_to_nearest(out, {&value, 1}, convert);
  return reround_conversion(out, convert({&value, 1}), value, out.b32(static_cast<uint32_t>(rounding)));
}

Scalar reround_conversion(Emitter& out, Scalar result, Scalar exact, Value rounding) {
  const Value given = out.op(Op::fabs, {convert_float(out, result, exact.element).value()});
  const Value wanted = out.op(Op::fabs, {exact.value()});
  return reround(out, result, out.fcmp(FloatPredicate::olt, given, wanted),
                 out.fcmp(FloatPredicate::ogt, given, wanted), rounding);
}

// These two work on mantissas, so that the residual cannot underflow.

Scalar reround_quotient(Emitter& out, Scalar result, Scalar dividend, Scalar divisor, Value rounding) {
  const Value top = magnitude(out, dividend);
  const Value bottom = magnitude(out, divisor);
  const Value shift = out.op(Op::sub, {exponent_of(out, bottom), exponent_of(out, top)});
  const Value quotient = out.op(Op::fldexp, {magnitude(out, result), shift});
  const Value top_mantissa = out.op(Op::frexp_mantissa, {top});
  return reround_by_residual(out, result, top_mantissa, out.op(Op::frexp_mantissa, {bottom}), quotient,
                             rounding);
}

Scalar reround_root(Emitter& out, Scalar result, Scalar square, Value rounding) {
  const Value root = magnitude(out, result);
  const Value shift = out.with_constant(Op::mul, exponent_of(out, root), -2);
  const Value mantissa = out.op(Op::frexp_mantissa, {root});
  return reround_by_residual(out, result, out.op(Op::fldexp, {magnitude(out, square), shift}), mantissa,
                             mantissa, rounding);
}

}  // namespace lanewise::frontend
