// Integers past 64 bits, as 32-bit limbs, by the methods taught at school.

#include "frontend/common/emit_integers.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using ir::IntPredicate;

/// Multiplication takes a step for each pair of limbs, so past this arbitrary bound of about 2,000 steps it
/// becomes a loop.
constexpr unsigned kMaxStraightProductBits = 2048;

Value widen(Emitter& out, Value limb) { return out.emit(Op::zext, Type::b64, {limb}); }

Parts add_or_subtract(Emitter& out, Op op, Parts left, Parts right) {
  Value carry = out.b32(0);
  return out.generate(left.size(), [&](unsigned i) {
    const Value partial = out.op(op, {widen(out, left[i]), widen(out, right[i])});
    const Value sum = out.op(op, {partial, widen(out, carry)});
    carry = out.with_constant(Op::bit_and, out.extract(sum, 1), 1);
    return out.extract(sum, 0);
  });
}

/// Adds `factor` times `row` to as many limbs of `sum`.
void add_multiple(Emitter& out, std::span<Value> sum, Value factor, Parts row) {
  Value carry = out.b32(0);
  for (size_t j = 0; j < sum.size(); ++j) {
    const Value term = out.emit(Op::umul_wide, Type::b64, {factor, row[j]});
    const Value total = out.op(Op::add, {out.op(Op::add, {term, widen(out, sum[j])}), widen(out, carry)});
    sum[j] = out.extract(total, 0);
    carry = out.extract(total, 1);
  }
}

Parts multiply(Emitter& out, Parts left, Parts right) {
  const size_t size = left.size();
  const std::span<Value> product = out.allocate(size);
  std::ranges::fill(product, out.b32(0));
  if (32 * size <= kMaxStraightProductBits) {
    for (size_t i = 0; i < size; ++i) add_multiple(out, product.subspan(i), left[i], right);
    return product;
  }
  // Horner's rule. The state is the limbs that are left, the product so far, and a count.
  const Parts zero = out.keep(out.b32(0));
  const auto step = [&](Parts state) {
    product[0] = zero[0];
    std::ranges::copy(state.subspan(size, size - 1), product.begin() + 1);
    add_multiple(out, product, state[size - 1], right);
    const Value count = out.with_constant(Op::add, state.back(), 1);
    return Emitter::Iteration{
        out.join(out.join(zero, state.first(size - 1)), out.join(product, out.keep(count))),
        out.compare_with(IntPredicate::ne, count, size)};
  };
  return out.repeat(out.join(left, out.join(product, zero)), step).subspan(size, size);
}

Parts shift(Emitter& out, Op op, Scalar value, Value count) {
  const bool left = op == Op::shl;
  Parts limbs = left ? value.limbs : extended(out, value, sign_of(op));
  const Value fill = op == Op::ashr ? out.with_constant(Op::ashr, limbs.back(), 31) : out.b32(0);
  const auto source = [&](size_t limb, size_t distance) {
    const size_t from = left ? limb - distance : limb + distance;
    return from < limbs.size() ? limbs[from] : fill;
  };
  for (size_t distance = 1; distance < limbs.size(); distance *= 2) {
    const uint64_t step = 32 * distance;
    // Any count that is too great takes the longest step, as in llc's code.
    const Value moves =
        2 * distance >= limbs.size()
            ? out.compare_with(IntPredicate::uge, count, step)
            : out.compare_with(IntPredicate::ne, out.with_constant(Op::bit_and, count, step), 0);
    limbs = out.generate(limbs.size(),
                         [&](unsigned i) { return out.select(moves, source(i, distance), limbs[i]); });
  }
  const auto dword = [&](Value limb) { return out.scalar(limb, {32}); };
  return out.generate(limbs.size(), [&](unsigned i) {
    if (!left) return out.op(Op::funnel_right, {source(i, 1), limbs[i], count});
    return funnel_shift(out, Op::shl, dword(limbs[i]), dword(source(i, 1)), dword(count)).value();
  });
}

/// Restoring division, one bit each time round a loop. The remainder and the quotient shift as one number.
Scalar divide_unsigned(Emitter& out, bool wants_quotient, Scalar dividend, Scalar divisor) {
  const unsigned size = dividend.limbs.size();
  const Element half{32 * size};
  const Scalar subtrahend{extended(out, divisor, Sign::zero), half};
  const Parts initial =
      out.join(resize(out, dividend, 2 * half.bits, Sign::zero).limbs, out.keep(out.b32(half.bits)));
  const Parts last = out.repeat(initial, [&](Parts state) {
    const Parts doubled = out.generate(2 * size, [&](unsigned i) {
      return out.op(Op::funnel_right, {state[i], i == 0 ? out.b32(0) : state[i - 1], out.b32(31)});
    });
    const Scalar remainder{doubled.subspan(size), half};
    const Value fits = wide_compare(out, IntPredicate::uge, remainder, subtrahend);
    const Scalar reduced = out.choose(fits, wide_binary(out, Op::sub, remainder, subtrahend), remainder);
    const Value low = out.op(Op::bit_or, {doubled[0], out.emit(Op::zext, Type::b32, {fits})});
    const Parts quotient = out.join(out.keep(low), doubled.subspan(1, size - 1));
    const Value left = out.with_constant(Op::sub, state.back(), 1);
    return Emitter::Iteration{out.join(out.join(quotient, reduced.limbs), out.keep(left)),
                              out.compare_with(IntPredicate::ne, left, 0)};
  });
  return {last.subspan(wants_quotient ? 0 : size, size), dividend.element};
}

Scalar divide_signed(Emitter& out, bool wants_quotient, Scalar dividend, Scalar divisor) {
  const Scalar zero = integer_constant(out, dividend.bits(), 0);
  const Scalar signs = wants_quotient ? wide_binary(out, Op::bit_xor, dividend, divisor) : dividend;
  const Scalar numerator = integer_abs(out, dividend);
  const Scalar magnitude = divide_unsigned(out, wants_quotient, numerator, integer_abs(out, divisor));
  const Scalar negated = wide_binary(out, Op::sub, zero, magnitude);
  return out.choose(wide_compare(out, IntPredicate::slt, signs, zero), negated, magnitude);
}

}  // namespace

Scalar wide_binary(Emitter& out, Op op, Scalar left, Scalar right) {
  switch (op) {
    case Op::add:
    case Op::sub: return {add_or_subtract(out, op, left.limbs, right.limbs), left.element};
    case Op::mul: return {multiply(out, left.limbs, right.limbs), left.element};
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return {shift(out, op, left, right.value()), left.element};
    case Op::udiv:
    case Op::urem: return divide_unsigned(out, op == Op::udiv, left, right);
    case Op::sdiv:
    case Op::srem: return divide_signed(out, op == Op::sdiv, left, right);
    default:
      return {out.generate(left.limbs.size(),
                           [&](unsigned i) { return out.op(op, {left.limbs[i], right.limbs[i]}); }),
              left.element};
  }
}

Value wide_compare(Emitter& out, IntPredicate predicate, Scalar left, Scalar right) {
  const bool is_signed = ir::is_signed(predicate);
  const IntPredicate for_low_limbs = as_unsigned(predicate);
  const Parts first = extended(out, left, Sign{is_signed});
  const Parts second = extended(out, right, Sign{is_signed});
  // The highest limb that differs decides.
  Value result = out.icmp(for_low_limbs, first[0], second[0]);
  for (size_t i = 1; i < first.size(); ++i) {
    const Value decision = out.icmp(i + 1 == first.size() ? predicate : for_low_limbs, first[i], second[i]);
    result = out.select(out.icmp(IntPredicate::eq, first[i], second[i]), result, decision);
  }
  return result;
}

}  // namespace lanewise::frontend
