// Conversions between numbers, and between address spaces.

#include "ir/analysis/pointers.h"
#include "legalize/expand/expansions.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

/// The high dword of a b64, made odd if the low one is not 0. Rounding that to two or more bits
/// fewer gives what rounding the whole would (Boldo and Melquiond, 2008).
Value high_rounded_to_odd(Emitter& e, Value value) {
  const Value sticky = e.op(Op::umin, e.low(value), e.b32(1));
  return e.op(Op::bit_or, e.high(value), sticky);
}

Value to_unsigned(Emitter& e, Value number) { return e.convert(Op::float_to_unsigned, Type::b32, number); }

/// What is left of x below `high` times 2^32. The difference is exact, or else out of range
/// on the side to which x saturates.
Value low_dword(Emitter& e, Value x, Value high) {
  return to_unsigned(e, e.fma(high, e.float_like(x, -0x1p32), x));
}

Value double_to_wide(Emitter& e, Value x, bool is_signed) {
  if (is_signed) x = e.op(Op::ftrunc, x);
  const Value scaled = e.op(Op::fldexp, x, e.b32(-32));
  const Value high = is_signed ? e.convert(Op::float_to_signed, Type::b32, e.op(Op::ffloor, scaled))
                               : to_unsigned(e, scaled);
  const Value back = e.convert(is_signed ? Op::signed_to_float : Op::unsigned_to_float, Type::b64, high);
  return e.pair(low_dword(e, x, back), high);
}

Value single_to_unsigned_wide(Emitter& e, Value x) {
  const Value high = e.op(Op::ftrunc, e.fmul(x, 0x1p-32));
  // Staying below 2^32 leaves enough of a saturating x over to saturate the low dword too.
  const Value low = low_dword(e, x, e.op(Op::fmin, high, e.float_like(x, 0x1p32 - 256)));
  return e.pair(low, to_unsigned(e, high));
}

/// Goes by the magnitude, since b32 cannot hold the low dword of a small negative number.
Value single_to_signed_wide(Emitter& e, Value x) {
  const Value size = e.op(Op::fabs, x);
  const Value scaled = e.op(Op::ftrunc, e.fmul(size, 0x1p-32));
  const Value high = e.op(Op::umin, to_unsigned(e, scaled), e.b32(0x80000000));
  const Value clamped = e.pair(low_dword(e, size, scaled), high);
  // Out of range that is 2^63: its own negative, and the complement of the greatest integer.
  const Value sign = e.sign_mask(x);
  const Value flip = e.op(Op::bit_or, sign, e.sign_mask(high));
  const Value flipped = e.op(Op::bit_xor, clamped, e.mask_like(clamped, flip));
  return e.sub(flipped, e.mask_like(clamped, sign));
}

/// How far a b64 can be shifted left, up to 32, without changing its sign or losing a bit.
Value headroom(Emitter& e, Value value, bool is_signed) {
  const Value high = e.high(value);
  if (!is_signed) return e.op(Op::umin, e.op(Op::leading_zeros, high), e.b32(32));
  const Value limit = e.add(e.sign_mask(e.op(Op::bit_xor, high, e.low(value))), e.b32(32));
  return e.op(Op::umin, e.add(e.op(Op::leading_signs, high), e.b32(UINT32_MAX)), limit);
}

/// `type` is b32 or b64.
Value integer_to_float(Emitter& e, Op op, Type type, Value value) {
  const bool is_signed = op == Op::signed_to_float;
  if (e.width_of(value) == 32) return e.convert(op, type, value);
  if (e.unsigned_bits(value) <= 32) return e.convert(Op::unsigned_to_float, type, e.low(value));
  if (is_signed && e.signed_bits(value) <= 32) return e.convert(op, type, e.low(value));
  if (type == Type::b64) {
    const Value high = e.convert(op, type, e.high(value));
    const Value low = e.convert(Op::unsigned_to_float, type, e.low(value));
    return e.fma(high, e.float_like(high, 0x1p32), low);
  }
  const Value shift = headroom(e, value, is_signed);
  const Value rounded = e.convert(op, type, high_rounded_to_odd(e, e.op(Op::shl, value, shift)));
  return e.op(Op::fldexp, rounded, e.sub(e.b32(32), shift));
}

}  // namespace

Value expand_fconvert(Emitter& e, const Inst& inst) {
  Value x = inst.operand(0);
  // The 21 significant bits in a double's high dword pass through b32 unchanged.
  if (inst.type == Type::b16 && !inst.flags.has(Flag::approximate))
    x = e.pair(e.b32(0), high_rounded_to_odd(e, x));
  return e.convert(Op::fconvert, inst.type, e.to_single(x));
}

Value expand_float_to_integer(Emitter& e, const Inst& inst) {
  const bool is_signed = inst.op == Op::float_to_signed;
  Value x = inst.operand(0);
  if (e.type_of(x) == Type::b16) x = e.to_single(x);
  if (inst.type == Type::b32) return e.convert(inst.op, Type::b32, x);
  if (e.type_of(x) == Type::b64) return double_to_wide(e, x, is_signed);
  return is_signed ? single_to_signed_wide(e, x) : single_to_unsigned_wide(e, x);
}

Value expand_integer_to_float(Emitter& e, const Inst& inst) {
  if (inst.type != Type::b16) return integer_to_float(e, inst.op, inst.type, inst.operand(0));
  // An integer that b32 has to round is far beyond the greatest half.
  return e.to_half(integer_to_float(e, inst.op, Type::b32, inst.operand(0)));
}

/// LLVM's optimiser moves offsets from after a cast to before it, so both orders must give the same flat
/// pointer. An offset that wraps below address 0 therefore leads below the aperture, and a pointer into an
/// object is never taken for null.
Value expand_to_flat(Emitter& e, const Inst& inst) {
  const Value address = inst.operand(0);
  Value high = e.builder().emit(Op::aperture, Type::b32, {}, inst.payload);
  if (may_lie_below_zero(e.function(), address)) high = e.add(high, e.sign_mask(address));
  const Value flat = e.pair(address, high);
  if (is_at_object(e.function(), strip_offsets(e.function(), address))) return flat;
  const Value is_null = e.icmp(IntPredicate::eq, address, e.b32(UINT32_MAX));
  return e.select(is_null, e.integer_like(flat, 0), flat);
}

Value expand_from_flat(Emitter& e, const Inst& inst) {
  const Value flat = inst.operand(0);
  const Value address = e.low(flat);
  if (is_at_object(e.function(), flat)) return address;
  const Value is_null = e.icmp(IntPredicate::eq, flat, e.integer_like(flat, 0));
  return e.select(is_null, e.b32(UINT32_MAX), address);
}

}  // namespace lanewise::legalize
