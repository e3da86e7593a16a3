#include "frontend/common/emit_integers.h"

#include "frontend/common/emit_rounding.h"
#include "support/bits.h"
#include "target/model/byte_permute.h"

namespace lanewise::frontend {
namespace {

using ir::IntPredicate;

bool is_native(unsigned bits) { return bits == 32 || bits == 64; }
bool is_logic(Op op) { return has_trait(op, ir::Trait::logical); }
bool is_shift(Op op) { return op == Op::shl || op == Op::lshr || op == Op::ashr; }
bool is_saturating(Op op) {
  return op == Op::uadd_sat || op == Op::usub_sat || op == Op::sadd_sat || op == Op::ssub_sat;
}

/// Whether its expansion starts from a float's reciprocal.
bool divides_by_float(Emitter& out, Op op, Scalar right) {
  const bool divides = op == Op::udiv || op == Op::sdiv || op == Op::urem || op == Op::srem;
  return divides && (right.element.wide() || out.inst(right.value()).op != Op::constant);
}

/// Extends the low `bits` of a b32 or b64 over the rest of it.
Value extend_in_place(Emitter& out, Value value, unsigned bits, Sign sign) {
  const Type type = out.type_of(value);
  if (bits == ir::bits_of(type)) return value;
  const ir::Inst source = out.inst(value);
  if (source.op == Op::constant)
    return out.constant(
        type, sign == Sign::extend ? sign_extend(source.bits(), bits) : source.bits() & low_bits(bits));
  const Op extension = sign == Sign::extend ? Op::sext : Op::zext;
  if (source.op == extension && ir::bits_of(out.type_of(source.operand(0))) <= bits) return value;
  // An extension of a b8 or b16 can become part of the load that gave it.
  if ((bits == 8 || bits == 16) && (source.op == Op::anyext || sign == Sign::extend))
    return out.emit(extension, type, {out.narrow(value, ir::type_of_bits(bits))});
  if (sign == Sign::zero) return out.with_constant(Op::bit_and, value, low_bits(bits));
  if (type == Type::b32) return out.op(Op::sbfe, {value, out.b32(0), out.b32(bits)});
  return out.with_constant(Op::ashr, out.with_constant(Op::shl, value, 64 - bits), 64 - bits);
}

Value low_dword(Emitter& out, Value value) {
  return out.type_of(value) == Type::b64 ? out.emit(Op::trunc, Type::b32, {value}) : value;
}

Value shift_count(Emitter& out, Scalar count) {
  // A shift reads five bits of its count, or six.
  return low_dword(out, count.bits() < 5 ? extended(out, count, Sign::zero)[0] : count.value());
}

/// A constant with its sign extended, which is more often one that the hardware has built in.
Value prefer_inline_constant(Emitter& out, Scalar value) {
  return out.inst(value.value()).op == Op::constant ? extended(out, value, Sign::extend)[0] : value.value();
}

Value narrow_binary(Emitter& out, Op op, Scalar left, Scalar right) {
  if (is_logic(op)) return out.op(op, {left.value(), right.value()});
  if (op == Op::add || op == Op::sub || op == Op::mul)
    return out.op(op, {prefer_inline_constant(out, left), prefer_inline_constant(out, right)});
  if (op == Op::shl) return out.op(op, {left.value(), shift_count(out, right)});
  const Sign sign = sign_of(op);
  if (is_saturating(op) && op != Op::usub_sat) {
    // At the top of a register the sum saturates where the narrow one would.
    const unsigned spare = ir::bits_of(left.element.type()) - left.bits();
    const Value sum = out.op(op, {out.with_constant(Op::shl, left.value(), spare),
                                  out.with_constant(Op::shl, right.value(), spare)});
    return out.with_constant(sign == Sign::extend ? Op::ashr : Op::lshr, sum, spare);
  }
  return out.op(op, {extended(out, left, sign)[0],
                     is_shift(op) ? shift_count(out, right) : extended(out, right, sign)[0]});
}

Value is_negative(Emitter& out, Scalar value) {
  return integer_compare(out, IntPredicate::slt, value, integer_constant(out, value.bits(), 0));
}

/// The limit on the side where `toward` lies.
Scalar signed_limit(Emitter& out, Scalar toward) {
  return out.choose(is_negative(out, toward), integer_limit(out, toward.bits(), Sign::extend, false),
                    integer_limit(out, toward.bits(), Sign::extend, true));
}

Scalar saturate_by_overflow(Emitter& out, Op op, Scalar left, Scalar right) {
  const Sign sign = sign_of(op);
  const Op wrapping = op == Op::uadd_sat || op == Op::sadd_sat ? Op::add : Op::sub;
  const Scalar result = integer_binary(out, wrapping, left, right);
  const Scalar limit = sign == Sign::extend ? signed_limit(out, left)
                                            : integer_limit(out, left.bits(), sign, wrapping == Op::add);
  return out.choose(overflows(out, wrapping, sign, left, right, result), limit, result);
}

IntPredicate less_than(Sign sign) { return sign == Sign::extend ? IntPredicate::slt : IntPredicate::ult; }

Value product_overflows(Emitter& out, Sign sign, Scalar left, Scalar right, Scalar result) {
  const unsigned bits = left.bits();
  if (is_native(bits)) {
    const Value high =
        out.op(sign == Sign::extend ? Op::smul_high : Op::umul_high, {left.value(), right.value()});
    if (sign == Sign::zero) return out.compare_with(IntPredicate::ne, high, 0);
    return out.icmp(IntPredicate::ne, high, out.with_constant(Op::ashr, result.value(), bits - 1));
  }
  const unsigned twice = align_up(2 * bits, 32);
  const Scalar exact =
      integer_binary(out, Op::mul, resize(out, left, twice, sign), resize(out, right, twice, sign));
  return integer_compare(out, IntPredicate::ne, exact, resize(out, result, twice, sign));
}

Value native_funnel_left(Emitter& out, Value high, Value low, Value count) {
  const unsigned bits = ir::bits_of(out.type_of(high));
  if (const auto known = out.function().constant_bits(count))
    return *known % bits == 0 ? high : out.op(Op::funnel_right, {high, low, out.b32(bits - *known % bits)});
  if (high == low) return out.op(Op::funnel_right, {high, low, out.op(Op::sub, {out.b32(0), count})});
  // Shifting right by one first leaves `bits - 1 - count`, which is in range even for a count of 0.
  return out.op(Op::funnel_right,
                {out.with_constant(Op::lshr, high, 1), out.op(Op::funnel_right, {high, low, out.b32(1)}),
                 out.with_constant(Op::bit_xor, count, UINT32_MAX)});
}

/// The integer's dwords, with zeros above it.
Parts clean_dwords(Emitter& out, Scalar value) {
  return scalar_to_dwords(out, resize(out, value, align_up(value.bits(), 32), Sign::zero));
}

Scalar from_count(Emitter& out, Value count, unsigned bits) {
  return resize(out, out.scalar(count, {32}), bits, Sign::zero);
}

}  // namespace

Sign sign_of(Op op) {
  switch (op) {
    case Op::sdiv:
    case Op::srem:
    case Op::ashr:
    case Op::smin:
    case Op::smax:
    case Op::sadd_sat:
    case Op::ssub_sat: return Sign::extend;
    default: return Sign::zero;
  }
}

Scalar integer_constant(Emitter& out, unsigned bits, int64_t value) {
  const Element element{bits};
  return {out.generate(
              element.limbs(),
              [&](unsigned limb) { return out.constant(element.type(), value >> std::min(32 * limb, 63U)); }),
          element};
}

Parts extended(Emitter& out, Scalar value, Sign sign) {
  const unsigned bits = value.bits();
  if (bits == 1)
    return out.keep(out.emit(sign == Sign::extend ? Op::sext : Op::zext, Type::b32, {value.value()}));
  if (bits % 32 == 0) return value.limbs;
  const size_t top = value.limbs.size() - 1;
  return out.join(value.limbs.first(top),
                  out.keep(extend_in_place(out, value.limbs[top], bits - 32 * top, sign)));
}

Scalar resize(Emitter& out, Scalar value, unsigned bits, Sign sign) {
  const Element element{bits};
  if (bits == value.bits()) return value;
  if (bits < value.bits()) {
    if (element.type() == Type::b64 && !value.element.wide()) return {value.limbs, element};
    return scalar_from_dwords(out, bits <= 32 ? out.keep(low_dword(out, value.value())) : value.limbs,
                              element);
  }
  const Parts clean = extended(out, value, sign);
  if (!element.wide()) {
    if (out.type_of(clean[0]) == element.type()) return {clean, element};
    return out.scalar(out.emit(sign == Sign::extend ? Op::sext : Op::zext, Type::b64, {clean[0]}), element);
  }
  const Parts dwords = scalar_to_dwords(out, {clean, {std::max(value.bits(), 32U)}});
  const Value fill = sign == Sign::extend ? out.with_constant(Op::ashr, dwords.back(), 31) : out.b32(0);
  return {out.generate(element.limbs(), [&](unsigned i) { return i < dwords.size() ? dwords[i] : fill; }),
          element};
}

Parts scalar_to_dwords(Emitter& out, Scalar value) {
  switch (value.element.type()) {
    case Type::b1: return extended(out, value, Sign::zero);
    case Type::b16: return out.keep(out.emit(Op::anyext, Type::b32, {value.value()}));
    case Type::b64: return out.generate(2, [&](unsigned i) { return out.extract(value.value(), i); });
    default: return value.limbs;
  }
}

Scalar scalar_from_dwords(Emitter& out, Parts dwords, Element element) {
  switch (element.type()) {
    case Type::b1:
      return boolean(out,
                     out.compare_with(IntPredicate::ne, out.with_constant(Op::bit_and, dwords[0], 1), 0));
    case Type::b16: return out.scalar(out.narrow(dwords[0], Type::b16), element);
    case Type::b64: return out.scalar(out.pair(dwords[0], dwords[1]), element);
    default: return {dwords.first(element.limbs()), element};
  }
}

Scalar integer_binary(Emitter& out, Op op, Scalar left, Scalar right, ir::InstFlags flags) {
  const unsigned bits = left.bits();
  if (out.function().float_mode.is_dynamic && divides_by_float(out, op, right)) {
    return rounding_to_nearest(out, std::array{left, right}, [&](std::span<const Scalar> in) {
      return integer_binary(out, op, in[0], in[1], flags);
    });
  }
  if (is_native(bits) || (bits == 1 && is_logic(op))) {
    const Value second = is_shift(op) ? shift_count(out, right) : right.value();
    return out.scalar(out.op(op, {left.value(), second}, flags), left.element);
  }
  if (is_saturating(op) && (bits == 1 || left.element.wide()))
    return saturate_by_overflow(out, op, left, right);
  const Sign sign = sign_of(op);
  if (bits == 1)
    return resize(out, integer_binary(out, op, resize(out, left, 32, sign), resize(out, right, 32, sign)), 1,
                  sign);
  if (!left.element.wide()) return out.scalar(narrow_binary(out, op, left, right), left.element);
  if (op == Op::umin || op == Op::smin)
    return out.choose(wide_compare(out, less_than(sign), left, right), left, right);
  if (op == Op::umax || op == Op::smax)
    return out.choose(wide_compare(out, less_than(sign), left, right), right, left);
  return wide_binary(out, op, left, right);
}

Value integer_compare(Emitter& out, IntPredicate predicate, Scalar left, Scalar right) {
  if (left.element.wide()) return wide_compare(out, predicate, left, right);
  if (left.bits() == 1 && is_equality(predicate)) {
    const Value differ = out.op(Op::bit_xor, {left.value(), right.value()});
    return predicate == IntPredicate::ne ? differ : out.with_constant(Op::bit_xor, differ, 1);
  }
  const Sign sign = is_signed(predicate) ? Sign::extend : Sign::zero;
  const Value first = extended(out, left, sign)[0];
  return out.icmp(predicate, first, extended(out, right, sign)[0]);
}

Value overflows(Emitter& out, Op op, Sign sign, Scalar left, Scalar right, Scalar result) {
  if (op == Op::mul) return product_overflows(out, sign, left, right, result);
  if (sign == Sign::zero)
    return op == Op::add ? integer_compare(out, IntPredicate::ult, result, left)
                         : integer_compare(out, IntPredicate::ult, left, right);
  const Value should_fall = integer_compare(out, op == Op::add ? IntPredicate::slt : IntPredicate::sgt, right,
                                            integer_constant(out, right.bits(), 0));
  return out.op(Op::bit_xor, {should_fall, integer_compare(out, IntPredicate::slt, result, left)});
}

Scalar integer_limit(Emitter& out, unsigned bits, Sign sign, bool largest) {
  const Scalar fill = integer_constant(out, bits, largest ? -1 : 0);
  if (sign == Sign::zero) return fill;
  const size_t top = fill.limbs.size() - 1;
  const uint64_t below_sign = low_bits(bits - 32 * top - 1);
  const Value top_limb = out.constant(fill.element.type(), largest ? below_sign : ~below_sign);
  return {out.join(fill.limbs.first(top), out.keep(top_limb)), fill.element};
}

Scalar saturating_shift(Emitter& out, Sign sign, Scalar value, Scalar count) {
  const Scalar shifted = integer_binary(out, Op::shl, value, count);
  const Scalar back = integer_binary(out, sign == Sign::extend ? Op::ashr : Op::lshr, shifted, count);
  const Scalar limit =
      sign == Sign::extend ? signed_limit(out, value) : integer_limit(out, value.bits(), sign, true);
  return out.choose(integer_compare(out, IntPredicate::eq, back, value), shifted, limit);
}

Scalar funnel_shift(Emitter& out, Op direction, Scalar high, Scalar low, Scalar count) {
  const unsigned bits = high.bits();
  const bool left = direction == Op::shl;
  if (is_native(bits)) {
    const Value dword = shift_count(out, count);
    return out.scalar(left ? native_funnel_left(out, high.value(), low.value(), dword)
                           : out.op(Op::funnel_right, {high.value(), low.value(), dword}),
                      high.element);
  }
  if (bits == 1) return left ? high : low;
  const Scalar last = integer_constant(out, bits, bits - 1);
  const Scalar amount = std::has_single_bit(bits)
                            ? integer_binary(out, Op::bit_and, count, last)
                            : integer_binary(out, Op::urem, count, integer_constant(out, bits, bits));
  // The other side moves in two steps, so that no count reaches the width.
  const Op opposite = left ? Op::lshr : Op::shl;
  const Scalar stepped = integer_binary(out, opposite, left ? low : high, integer_constant(out, bits, 1));
  const Scalar rest = integer_binary(out, opposite, stepped, integer_binary(out, Op::sub, last, amount));
  return integer_binary(out, Op::bit_or, integer_binary(out, direction, left ? high : low, amount), rest);
}

Scalar integer_abs(Emitter& out, Scalar value) {
  if (value.bits() == 1) return value;
  if (!value.element.wide())
    return out.scalar(out.op(Op::abs, {extended(out, value, Sign::extend)[0]}), value.element);
  const Scalar negated = wide_binary(out, Op::sub, integer_constant(out, value.bits(), 0), value);
  return out.choose(is_negative(out, value), negated, value);
}

Scalar three_way_compare(Emitter& out, Sign sign, Scalar left, Scalar right, unsigned bits) {
  const Scalar above =
      resize(out, boolean(out, integer_compare(out, less_than(sign), right, left)), bits, Sign::zero);
  return out.choose(integer_compare(out, less_than(sign), left, right), integer_constant(out, bits, -1),
                    above);
}

Scalar population_count(Emitter& out, Scalar value) {
  Value sum;
  for (const Value dword : clean_dwords(out, value)) {
    const Value count = out.op(Op::popcount, {dword});
    sum = sum ? out.op(Op::add, {sum, count}) : count;
  }
  return from_count(out, sum, value.bits());
}

Scalar count_zeros(Emitter& out, Op end, Scalar value, bool may_be_zero) {
  const bool leading = end == Op::leading_zeros;
  // At the top of a register, a narrow value needs neither a mask nor a correction.
  const bool raised = leading && value.bits() > 1 && value.bits() < 32;
  const Parts dwords = raised ? out.keep(out.with_constant(Op::shl, value.value(), 32 - value.bits()))
                              : clean_dwords(out, value);
  // An empty dword counts -1, which an `or` keeps and a minimum passes over.
  Value least;
  for (size_t passed = 0; passed < dwords.size(); ++passed) {
    const Value count = out.op(end, {dwords[leading ? dwords.size() - 1 - passed : passed]});
    least = least ? out.op(Op::umin, {least, out.with_constant(Op::bit_or, count, 32 * passed)}) : count;
  }
  const unsigned spare = leading && !raised ? 32 * dwords.size() - value.bits() : 0;
  if (spare != 0) least = out.with_constant(Op::sub, least, spare);
  if (may_be_zero) least = out.with_constant(Op::umin, least, value.bits());
  return from_count(out, least, value.bits());
}

Scalar reverse(Emitter& out, Op op, Scalar value) {
  const Parts dwords = scalar_to_dwords(out, value);
  const Parts reversed = out.generate(dwords.size(), [&](unsigned i) {
    const Value dword = dwords[dwords.size() - 1 - i];
    return op == Op::bit_reverse ? out.op(op, {dword})
                                 : out.op(op, {dword, dword, out.b32(model::kPermReversed)});
  });
  const unsigned whole = 32 * dwords.size();
  Scalar result = scalar_from_dwords(out, reversed, {whole});
  if (whole != value.bits())
    result = integer_binary(out, Op::lshr, result, integer_constant(out, whole, whole - value.bits()));
  return resize(out, result, value.bits(), Sign::zero);
}

}  // namespace lanewise::frontend
