// Fixed-point and carry-less arithmetic.

#include "frontend/llvm/intrinsics.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::IntPredicate;
using Operands = Translator::Operands;
namespace id = llvm::Intrinsic;

Scalar with_number(Emitter& out, Op op, Scalar value, int64_t number) {
  return integer_binary(out, op, value, integer_constant(out, value.bits(), number));
}

/// A signed quotient rounds down, as in llc's code.
Scalar floor_quotient(Emitter& out, Sign sign, Scalar dividend, Scalar divisor) {
  if (sign == Sign::zero) return integer_binary(out, Op::udiv, dividend, divisor);
  const Scalar quotient = integer_binary(out, Op::sdiv, dividend, divisor);
  const Value is_inexact =
      integer_compare(out, IntPredicate::ne, integer_binary(out, Op::mul, quotient, divisor), dividend);
  const Value is_negative =
      integer_compare(out, IntPredicate::slt, integer_binary(out, Op::bit_xor, dividend, divisor),
                      integer_constant(out, dividend.bits(), 0));
  return out.choose(out.op(Op::bit_and, {is_inexact, is_negative}), with_number(out, Op::sub, quotient, 1),
                    quotient);
}

Scalar saturated(Emitter& out, Sign sign, Scalar value, unsigned bits) {
  const auto limit = [&](bool largest) {
    return resize(out, integer_limit(out, bits, sign, largest), value.bits(), sign);
  };
  if (sign == Sign::zero) return integer_binary(out, Op::umin, value, limit(true));
  return integer_binary(out, Op::smax, integer_binary(out, Op::smin, value, limit(true)), limit(false));
}

/// `op` is mul or udiv. The third argument is the number of fraction bits, and twice the width holds any
/// product, and any dividend that is shifted by those.
template <bool Saturates>
void fixed_point(Call call) {
  Emitter& out = call.out;
  const Sign sign = call.sign();
  const unsigned bits = call.result().bits;
  const auto scale = static_cast<int64_t>(call.immediate(2));
  call.define_lanes(2, [&](Operands in) {
    const Scalar left = resize(out, in[0], 2 * bits, sign);
    const Scalar right = resize(out, in[1], 2 * bits, sign);
    const Scalar exact = call.op == Op::mul
                             ? with_number(out, sign == Sign::extend ? Op::ashr : Op::lshr,
                                           integer_binary(out, Op::mul, left, right), scale)
                             : floor_quotient(out, sign, with_number(out, Op::shl, left, scale), right);
    return resize(out, Saturates ? saturated(out, sign, exact, bits) : exact, bits, sign);
  });
}

/// A loop, with a turn for each bit of the second factor up to its highest set one.
void carryless_product(Call call) {
  Emitter& out = call.out;
  const Shape three{call.result(), 3};
  call.define_lanes(2, [&](Operands in) {
    const Scalar zero = integer_constant(out, three.element.bits, 0);
    if (zero.bits() == 1) return integer_binary(out, Op::bit_and, in[0], in[1]);
    const Parts end = out.repeat(out.join(zero.limbs, out.join(in[0].limbs, in[1].limbs)), [&](Parts state) {
      const Scalar sum = three.lane(state, 0), term = three.lane(state, 1), factor = three.lane(state, 2);
      const Value is_odd = resize(out, factor, 1, Sign::zero).value();
      const Scalar next = out.choose(is_odd, integer_binary(out, Op::bit_xor, sum, term), sum);
      const Scalar rest = with_number(out, Op::lshr, factor, 1);
      const Parts shifted = out.join(with_number(out, Op::shl, term, 1).limbs, rest.limbs);
      return Emitter::Iteration{out.join(next.limbs, shifted),
                                integer_compare(out, IntPredicate::ne, rest, zero)};
    });
    return three.lane(end, 0);
  });
}

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::smul_fix, fixed_point<false>, Op::mul, kSigned},
    {id::umul_fix, fixed_point<false>, Op::mul},
    {id::sdiv_fix, fixed_point<false>, Op::udiv, kSigned},
    {id::udiv_fix, fixed_point<false>, Op::udiv},
    {id::smul_fix_sat, fixed_point<true>, Op::mul, kSigned},
    {id::umul_fix_sat, fixed_point<true>, Op::mul},
    {id::sdiv_fix_sat, fixed_point<true>, Op::udiv, kSigned},
    {id::udiv_fix_sat, fixed_point<true>, Op::udiv},
    {id::clmul, carryless_product},
}));

}  // namespace

std::span<const IntrinsicRow> fixed_point_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
