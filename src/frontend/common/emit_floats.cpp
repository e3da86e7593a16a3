#include "frontend/common/emit_floats.h"

#include <cmath>

#include "ir/idioms.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using ir::FloatPredicate;
using ir::IntPredicate;

constexpr uint32_t kSignsOfHalves = 0x80008000;

/// A double as the neighbouring float whose last bit is set, unless it is exact. Rounding that again
/// gives what one rounding would (Boldo and Melquiond, 2005).
Value round_to_odd(Emitter& out, Value value) {
  const Value nearest = out.emit(Op::fconvert, Type::b32, {value});
  const Value back = out.op(Op::fabs, {out.emit(Op::fconvert, Type::b64, {nearest})});
  const Value magnitude = out.op(Op::fabs, {value});
  const Value overshot = out.emit(Op::sext, Type::b32, {out.fcmp(FloatPredicate::ogt, back, magnitude)});
  const Value inexact = out.emit(Op::zext, Type::b32, {out.fcmp(FloatPredicate::one, back, magnitude)});
  return out.op(Op::bit_or, {out.op(Op::add, {nearest, overshot}), inexact});
}

/// A 64-bit integer with the bits that a double would round away gathered into one that it keeps.
Value with_sticky_bit(Emitter& out, Value value, Sign sign) {
  constexpr uint64_t kLost = 0x7ff;
  const Value carried = out.with_constant(Op::add, out.with_constant(Op::bit_and, value, kLost), kLost);
  const Value sticky = out.with_constant(Op::bit_and, out.op(Op::bit_or, {value, carried}), ~kLost);
  const Value magnitude = sign == Sign::extend ? out.op(Op::abs, {value}) : value;
  return out.select(out.compare_with(IntPredicate::ugt, magnitude, low_bits(53)), sticky, value);
}

/// Looks through at most `depth` operations that only move bits. The default is arbitrary: giving up costs
/// one needless canonicalization.
bool may_be_signaling_nan(Emitter& out, Value value, unsigned depth = 3) {
  const ir::Inst& inst = out.inst(value);
  switch (inst.op) {
    case Op::fneg:
    case Op::fabs:
    case Op::fcopysign: return depth == 0 || may_be_signaling_nan(out, inst.operand(0), depth - 1);
    case Op::select:
      return depth == 0 || may_be_signaling_nan(out, inst.operand(1), depth - 1) ||
             may_be_signaling_nan(out, inst.operand(2), depth - 1);
    default: return !ir::is_never_signaling(inst);
  }
}

/// The minimum or maximum of IEEE 754-2019, or none if the processor has no instruction for it.
Value native_min_max(Emitter& out, Op op, Value left, Value right) {
  using enum isa::Op;
  const Type type = out.type_of(left);
  const bool least = op == Op::fmin;
  const isa::Op two = type == Type::b64   ? (least ? v_minimum_f64 : v_maximum_f64)
                      : type == Type::b32 ? (least ? v_minimum_f32 : v_maximum_f32)
                                          : (least ? v_minimum_f16 : v_maximum_f16);
  if (!isa::is_available(two, out.target())) {
    const isa::Op three = least ? v_minimum3_f32 : v_maximum3_f32;
    if (type != Type::b32 || !isa::is_available(three, out.target())) return {};
    return out.machine(three, type, std::array{left, right, right});
  }
  if (type != Type::b16) return out.machine(two, type, std::array{left, right});
  const std::array dwords{out.emit(Op::anyext, Type::b32, {left}), out.emit(Op::anyext, Type::b32, {right})};
  return out.narrow(out.machine(two, Type::b32, dwords), type);
}

Value to_dword(Emitter& out, Value number, Sign sign) {
  return out.emit(sign == Sign::extend ? Op::float_to_signed : Op::float_to_unsigned, Type::b32, {number});
}

/// Converts a float to a 64-bit integer one dword at a time, as llc does, so that values out of range agree
/// too.
Value to_two_dwords(Emitter& out, Scalar value, Sign sign) {
  const auto number = [&](double constant) { return float_constant(out, value.element, constant).value(); };
  Value whole = out.op(Op::ftrunc, {value.value()});
  // A float cannot hold the low dword of a small negative number.
  const bool by_magnitude = sign == Sign::extend && value.element == kFloat;
  const Value signs = by_magnitude ? out.with_constant(Op::ashr, value.value(), 31) : Value();
  if (by_magnitude) whole = out.op(Op::fabs, {whole});
  const Value high = out.op(Op::ffloor, {out.op(Op::fmul, {whole, number(0x1p-32)})});
  const Value low = out.op(Op::fma, {high, number(-0x1p32), whole});
  const Value both =
      out.pair(to_dword(out, low, Sign::zero), to_dword(out, high, by_magnitude ? Sign::zero : sign));
  if (!by_magnitude) return both;
  const Value mask = out.pair(signs, signs);
  return out.op(Op::sub, {out.op(Op::bit_xor, {both, mask}), mask});
}

Scalar truncate_to_integer(Emitter& out, Scalar value, unsigned bits, Sign sign) {
  if (bits == 1) {
    const uint32_t truth = sign == Sign::extend ? UINT32_MAX : 1;
    return boolean(out, out.compare_with(IntPredicate::eq, to_dword(out, value.value(), sign), truth));
  }
  const bool has_16_bits = out.target().has(Feature::arithmetic_16_bit);
  // A register with a bit to spare holds every unsigned result as a signed one, so negative numbers wrap.
  if (bits != 16 && bits != 32 && bits != 64 && (has_16_bits || bits > 32)) sign = Sign::extend;
  if (value.element != kHalf && bits > 32) return out.scalar(to_two_dwords(out, value, sign), {bits});
  if (value.element == kHalf && bits <= 16 && sign == Sign::extend && has_16_bits)
    return out.scalar(out.machine(isa::Op::v_cvt_i16_f16, Type::b32, scalar_to_dwords(out, value)), {bits});
  return resize(out, out.scalar(to_dword(out, value.value(), sign), {32}), bits, sign);
}

Scalar saturate_to_integer(Emitter& out, Scalar value, unsigned bits, Sign sign) {
  const Element whole{bits > 32 ? 64U : 32U};
  const Op op = sign == Sign::extend ? Op::float_to_signed : Op::float_to_unsigned;
  Value result = out.emit(op, whole.type(), {value.value()});
  if (bits != whole.bits) {
    if (sign == Sign::zero) {
      result = out.with_constant(Op::umin, result, low_bits(bits));
    } else {
      result = out.with_constant(Op::smax, out.with_constant(Op::smin, result, low_bits(bits - 1)),
                                 ~low_bits(bits - 1));
    }
  }
  return resize(out, out.scalar(result, whole), bits, sign);
}

}  // namespace

Scalar float_constant(Emitter& out, Element element, double value) {
  uint64_t bits = std::bit_cast<uint64_t>(value);
  if (element.bits == 32) bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (element.bits == 16) bits = std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  return out.scalar(out.constant(element.type(), bits), element);
}

Scalar convert_float(Emitter& out, Scalar value, Element to) {
  if (value.element == to) return value;
  if (value.element.kind == Kind::bfloat) {
    const Value widened = out.emit(Op::pack16, Type::b32, {out.constant(Type::b16, 0), value.value()});
    return convert_float(out, out.scalar(widened, kFloat), to);
  }
  if (to.kind != Kind::bfloat) return out.scalar(out.emit(Op::fconvert, to.type(), {value.value()}), to);
  const Value single =
      value.bits() == 64 ? round_to_odd(out, value.value()) : convert_float(out, value, kFloat).value();
  if (!isa::is_available(isa::Op::v_cvt_pk_bf16_f32, out.target()))
    return out.scalar(ir::round_to_bfloat(out, single), to);
  return out.scalar(
      out.narrow(out.machine(isa::Op::v_cvt_pk_bf16_f32, Type::b32, std::array{single, out.undef(Type::b32)}),
                 Type::b16),
      to);
}

Scalar float_to_integer(Emitter& out, Scalar value, unsigned bits, Sign sign, bool saturate) {
  if (bits > 64) return float_to_wide_integer(out, value, bits, sign, saturate);
  return (saturate ? saturate_to_integer : truncate_to_integer)(out, promote_bfloat(out, value), bits, sign);
}

Scalar integer_to_float(Emitter& out, Scalar value, Sign sign, Element to) {
  if (value.element.wide()) return wide_integer_to_float(out, value, sign, to);
  const Op op = sign == Sign::extend ? Op::signed_to_float : Op::unsigned_to_float;
  if (to.kind == Kind::bfloat) {
    // The first step must be exact, or there would be two roundings.
    const Element exact = value.bits() <= 24 ? kFloat : kDouble;
    Value whole = extended(out, value, sign)[0];
    if (value.bits() > 53) whole = with_sticky_bit(out, whole, sign);
    return convert_float(out, out.scalar(out.emit(op, exact.type(), {whole}), exact), to);
  }
  if (value.bits() == 1)
    return out.choose(value.value(), float_constant(out, to, sign == Sign::extend ? -1 : 1),
                      float_constant(out, to, 0));
  return out.scalar(out.emit(op, to.type(), {extended(out, value, sign)[0]}), to);
}

Scalar float_operation(Emitter& out, Op op, std::span<const Scalar> operands, ir::InstFlags flags,
                       ir::Payload payload) {
  const Element element = operands[0].element;
  // A bfloat has its sign where a half has.
  const bool widens = element.kind == Kind::bfloat && op != Op::fneg && op != Op::fabs && op != Op::fcopysign;
  std::array<Value, 3> values;
  for (size_t i = 0; i < operands.size(); ++i)
    values[i] = (widens ? promote_bfloat(out, operands[i]) : operands[i]).value();
  const Value result =
      out.emit(op, out.type_of(values[0]), Parts(values).first(operands.size()), payload, flags);
  return widens ? convert_float(out, out.scalar(result, kFloat), element) : out.scalar(result, element);
}

bool has_packed_form(Op op) {
  return op == Op::fneg || op == Op::fabs || op == Op::fadd || op == Op::fsub || op == Op::fmul ||
         op == Op::fma;
}

Value packed_operation(Emitter& out, Op op, Parts operands, ir::InstFlags flags) {
  switch (op) {
    case Op::fneg: return out.with_constant(Op::bit_xor, operands[0], kSignsOfHalves);
    case Op::fabs: return out.with_constant(Op::bit_and, operands[0], ~kSignsOfHalves);
    case Op::fsub:
      return out.op(Op::packed_fadd,
                    {operands[0], out.with_constant(Op::bit_xor, operands[1], kSignsOfHalves)}, flags);
    case Op::fadd: return out.emit(Op::packed_fadd, Type::b32, operands, {}, flags);
    case Op::fmul: return out.emit(Op::packed_fmul, Type::b32, operands, {}, flags);
    default: return out.emit(Op::packed_fma, Type::b32, operands, {}, flags);
  }
}

Scalar float_min_max(Emitter& out, Op op, NanRule rule, Scalar left, Scalar right, ir::InstFlags flags) {
  const Scalar first = promote_bfloat(out, left);
  const Scalar second = promote_bfloat(out, right);
  const bool has_nans = !flags.has(ir::Flag::no_nans);
  if (has_nans && rule == NanRule::propagate) {
    if (const Value native = native_min_max(out, op, first.value(), second.value()))
      return convert_float(out, out.scalar(native, first.element), left.element);
  }
  // Without an IEEE mode, the instructions ignore signalling NaNs too.
  const auto quieted = [&](Value value) {
    const bool must = has_nans && rule == NanRule::ignore && out.target().has(Feature::ieee_mode) &&
                      may_be_signaling_nan(out, value);
    return must ? out.op(Op::fcanonicalize, {value}) : value;
  };
  Value result = out.op(op, {quieted(first.value()), quieted(second.value())}, flags);
  if (has_nans && rule == NanRule::propagate) {
    const Value nan =
        out.constant(first.element.type(), ir::infinity_bits(first.bits()) | ir::quiet_bit(first.bits()));
    result = out.select(out.fcmp(FloatPredicate::uno, first.value(), second.value()), nan, result);
  }
  return convert_float(out, out.scalar(result, first.element), left.element);
}

Value float_class(Emitter& out, Scalar value, Value mask) {
  return out.emit(Op::fclass, Type::b1, {promote_bfloat(out, value).value(), mask});
}

Scalar float_ldexp(Emitter& out, Scalar value, Scalar exponent, ir::InstFlags flags) {
  const Scalar wide = promote_bfloat(out, value);
  const unsigned room = wide.bits() == 16 ? 16 : 32;
  if (exponent.bits() > room) {
    const auto limit = static_cast<int64_t>(low_bits(room - 1));
    exponent = integer_binary(out, Op::smin, exponent, integer_constant(out, exponent.bits(), limit));
    exponent = integer_binary(out, Op::smax, exponent, integer_constant(out, exponent.bits(), ~limit));
  }
  const Value result =
      out.op(Op::fldexp, {wide.value(), resize(out, exponent, 32, Sign::extend).value()}, flags);
  return convert_float(out, out.scalar(result, wide.element), value.element);
}

Scalar float_exponent(Emitter& out, Scalar value, unsigned bits) {
  const Scalar wide = promote_bfloat(out, value);
  Value exponent = out.emit(Op::frexp_exponent, wide.bits() == 16 ? Type::b16 : Type::b32, {wide.value()});
  if (wide.bits() == 16) exponent = out.emit(Op::sext, Type::b32, {exponent});
  return resize(out, out.scalar(exponent, {32}), bits, Sign::extend);
}

Scalar integer_power(Emitter& out, Scalar base, Scalar exponent, ir::InstFlags flags) {
  const Scalar wide = promote_bfloat(out, base);
  const Value one = float_constant(out, wide.element, 1).value();
  const Value power = resize(out, exponent, 32, Sign::extend).value();
  Value product;
  if (const auto known = out.function().constant_bits(power)) {
    Value square = wide.value();
    for (uint64_t rest = std::abs(sign_extend(*known, 32)); rest != 0; rest /= 2) {
      if (rest % 2 != 0) product = product ? out.op(Op::fmul, {product, square}, flags) : square;
      square = out.op(Op::fmul, {square, square});
    }
    if (!product) product = one;
  } else {
    const std::array initial{one, wide.value(), out.op(Op::abs, {power})};
    product = out.repeat(initial, [&](Parts state) {
      const Value odd = out.compare_with(IntPredicate::ne, out.with_constant(Op::bit_and, state[2], 1), 0);
      const std::array next{out.select(odd, out.op(Op::fmul, {state[0], state[1]}), state[0]),
                            out.op(Op::fmul, {state[1], state[1]}), out.with_constant(Op::lshr, state[2], 1)};
      return Emitter::Iteration{out.join(next, {}), out.compare_with(IntPredicate::ne, next[2], 0)};
    })[0];
  }
  const Value result = out.select(out.compare_with(IntPredicate::slt, power, 0),
                                  out.op(Op::fdiv, {one, product}, flags), product);
  return convert_float(out, out.scalar(result, wide.element), base.element);
}

Scalar legacy_product(Emitter& out, Scalar left, Scalar right) {
  const Value zero = out.b32(0);
  const Value vanishes = out.op(Op::bit_or, {out.fcmp(FloatPredicate::oeq, left.value(), zero),
                                             out.fcmp(FloatPredicate::oeq, right.value(), zero)});
  return out.scalar(out.select(vanishes, zero, out.op(Op::fmul, {left.value(), right.value()})), kFloat);
}

}  // namespace lanewise::frontend
