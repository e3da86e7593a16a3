#include "ir/evaluate.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace lanewise::ir {
namespace {

using enum IntPredicate;

bool holds(IntPredicate predicate, auto left, auto right) {
  switch (predicate) {
    case eq: return left == right;
    case ne: return left != right;
    case ult:
    case slt: return left < right;
    case ule:
    case sle: return left <= right;
    case ugt:
    case sgt: return left > right;
    default: return left >= right;
  }
}

std::optional<uint64_t> divide(Op op, uint64_t a, uint64_t b, unsigned bits) {
  if (b == 0) return std::nullopt;
  if (op == Op::udiv || op == Op::urem) return op == Op::udiv ? a / b : a % b;
  const __int128 dividend = sign_extend(a, bits);
  return static_cast<uint64_t>(op == Op::sdiv ? dividend / sign_extend(b, bits)
                                              : dividend % sign_extend(b, bits));
}

}  // namespace

std::optional<uint64_t> evaluate(Op op, unsigned bits, std::span<const uint64_t, 3> operands,
                                 Payload payload) {
  const uint64_t a = operands[0];
  const uint64_t b = operands[1];
  const uint64_t c = operands[2];
  const int64_t signed_a = sign_extend(a, bits);
  const int64_t signed_b = sign_extend(b, bits);
  const uint64_t sign = uint64_t{1} << (bits - 1);
  switch (op) {
    case Op::extract: return a >> (32 * payload.number<Index>());
    case Op::pack16: return a | b << 16;
    case Op::high16: return a >> 16;
    case Op::trunc:
    case Op::zext:
    case Op::anyext: return a;
    case Op::sext: return signed_a;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::ptr_add:
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul:
    case Op::umul_wide: return a * b;
    case Op::smul_wide: return signed_a * signed_b;
    case Op::umul_high: return static_cast<uint64_t>(static_cast<unsigned __int128>(a) * b >> bits);
    case Op::smul_high: return static_cast<uint64_t>(static_cast<__int128>(signed_a) * signed_b >> bits);
    case Op::umul24: return (a & low_bits(24)) * (b & low_bits(24));
    case Op::smul24: return sign_extend(a, 24) * sign_extend(b, 24);
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return divide(op, a, b, bits);
    case Op::shl: return a << (b % bits);
    case Op::lshr: return a >> (b % bits);
    case Op::ashr: return signed_a >> (b % bits);
    case Op::funnel_right: return c % bits == 0 ? b : b >> (c % bits) | a << (bits - c % bits);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return std::min(signed_a, signed_b);
    case Op::smax: return std::max(signed_a, signed_b);
    case Op::abs: return signed_a < 0 ? -a : a;
    case Op::icmp: {
      const auto predicate = payload.as<IntPredicate>();
      return is_signed(predicate) ? holds(predicate, signed_a, signed_b) : holds(predicate, a, b);
    }
    case Op::popcount: return std::popcount(a);
    case Op::leading_zeros: return a == 0 ? -1 : std::countl_zero(static_cast<uint32_t>(a));
    case Op::trailing_zeros: return a == 0 ? -1 : std::countr_zero(a);
    case Op::ubfe: return a >> (b % 32) & low_bits(c % 32);
    case Op::sbfe: return c % 32 == 0 ? 0 : sign_extend(signed_a >> (b % 32), c % 32);
    case Op::bit_select: return (a & b) | (~a & c);
    case Op::fneg: return a ^ sign;
    case Op::fabs: return a & ~sign;
    default: return std::nullopt;
  }
}

}  // namespace lanewise::ir
