// The b64 forms of integer operations that the hardware has only in b32, and saturation where it has none.

#include "legalize/expand/expansions.h"
#include "support/error.h"

namespace lanewise::legalize {

using namespace ir;
using enum IntPredicate;

namespace {

Value widen(Emitter& e, Value value) { return e.convert(Op::zext, Type::b64, value); }

/// a * b + addend, which cannot overflow, in the shape of v_mad_u64_u32.
Value multiply_add(Emitter& e, Value a, Value b, Value addend) {
  const Value product = e.builder().emit(Op::umul_wide, Type::b64, {a, b});
  return e.add(product, widen(e, addend));
}

Value signed_high_product(Emitter& e, Value a, Value b) {
  // Read as unsigned, a negative factor is 2^64 too great, which adds the other one to the high half.
  Value product = unsigned_high_product(e, a, b);
  product = e.sub(product, e.op(Op::bit_and, e.sign_mask(a), b));
  return e.sub(product, e.op(Op::bit_and, e.sign_mask(b), a));
}

Value funnel_right(Emitter& e, Value upper, Value lower, Value count) {
  const Value dwords[] = {e.low(lower), e.high(lower), e.low(upper), e.high(upper)};
  const Value skips_one = e.icmp(ne, e.op(Op::bit_and, count, e.b32(32)), e.b32(0));
  Value window[3];
  for (unsigned i = 0; i < 3; ++i) window[i] = e.select(skips_one, dwords[i + 1], dwords[i]);
  const Value low = e.op(Op::funnel_right, window[1], window[0], count);
  return e.pair(low, e.op(Op::funnel_right, window[2], window[1], count));
}

/// Without overflow, adding a negative `b` is what lowers `a`, and so is subtracting a positive one.
Value saturating_signed(Emitter& e, Op op, Value a, Value b) {
  const Value wrapped = e.op(op, a, b);
  const Value should_fall = e.icmp(op == Op::add ? slt : sgt, b, e.integer_like(b, 0));
  const Value overflows = e.op(Op::bit_xor, should_fall, e.icmp(slt, wrapped, a));
  const Value limit =
      e.op(Op::bit_xor, e.sign_mask(wrapped), e.integer_like(a, uint64_t{1} << (e.width_of(a) - 1)));
  return e.select(overflows, limit, wrapped);
}

}  // namespace

Value unsigned_high_product(Emitter& e, Value a, Value b) {
  if (e.type_of(a) == Type::b32) return e.op(Op::umul_high, a, b);
  const Value a0 = e.low(a);
  const Value a1 = e.high(a);
  const Value b0 = e.low(b);
  const Value b1 = e.high(b);
  const Value first = multiply_add(e, a1, b0, e.op(Op::umul_high, a0, b0));
  const Value second = multiply_add(e, a0, b1, e.low(first));
  const Value top = multiply_add(e, a1, b1, e.high(first));
  return e.add(top, widen(e, e.high(second)));
}

/// Selection saturates with the clamp bit of the additions that have no carry.
bool has_saturation(const Target& target, Type type) {
  return type == Type::b32 && target.has(Feature::add_without_carry);
}

Value saturating_unsigned_sum(Emitter& e, Value a, Value b) {
  if (has_saturation(e.target(), e.type_of(a))) return e.op(Op::uadd_sat, a, b);
  const Value sum = e.add(a, b);
  return e.select(e.icmp(ult, sum, a), e.integer_like(a, UINT64_MAX), sum);
}

Value magnitude(Emitter& e, Value value) {
  if (!e.may_be_negative(value)) return value;
  return e.type_of(value) == Type::b32 ? e.op(Op::abs, value) : e.negate_if(value, e.sign_mask(value));
}

Value expand_wide_integer(Emitter& e, const Inst& inst) {
  const Value a = inst.operand(0);
  if (inst.op == Op::abs) return magnitude(e, a);
  const Value b = inst.operand(1);
  const auto first_if = [&](IntPredicate predicate) { return e.select(e.icmp(predicate, a, b), a, b); };
  switch (inst.op) {
    case Op::umul_high: return unsigned_high_product(e, a, b);
    case Op::smul_high: return signed_high_product(e, a, b);
    case Op::funnel_right: return funnel_right(e, a, b, inst.operand(2));
    case Op::umin: return first_if(ult);
    case Op::umax: return first_if(ugt);
    case Op::smin: return first_if(slt);
    case Op::smax: return first_if(sgt);
    case Op::uadd_sat: return saturating_unsigned_sum(e, a, b);
    case Op::usub_sat: return e.sub(inst.type == Type::b32 ? e.op(Op::umax, a, b) : first_if(ugt), b);
    case Op::sadd_sat: return saturating_signed(e, Op::add, a, b);
    case Op::ssub_sat: return saturating_signed(e, Op::sub, a, b);
    default: fail_internal("{} has no b64 expansion", info(inst.op).name);
  }
}

}  // namespace lanewise::legalize
