// Algebraic identities and float constant folding: what an optimiser before lanewise would have applied
// already, but that SPIR-V still holds.

#include <cmath>

#include "opt/simplify/simplifier.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// The value of a constant that is zero or normal, on which the float mode has no bearing.
std::optional<double> plain_number(Type type, uint64_t bits) {
  double number = std::bit_cast<double>(bits);
  if (type == Type::b32) number = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Type::b16) number = std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  const double least = type == Type::b16 ? 0x1p-14 : type == Type::b32 ? 0x1p-126 : 0x1p-1022;
  if (!std::isfinite(number) || (number != 0 && std::fabs(number) <= least)) return std::nullopt;
  return number;
}

std::optional<double> number_of(Simplifier& s, Value value) {
  const std::optional<uint64_t> bits = s.constant_bits(value);
  return bits ? plain_number(s.type_of(value), *bits) : std::nullopt;
}

/// Rounds. None unless the result is zero or normal.
Value float_constant(Simplifier& s, Type type, double number) {
  uint64_t bits = std::bit_cast<uint64_t>(number);
  if (type == Type::b32) bits = std::bit_cast<uint32_t>(static_cast<float>(number));
  if (type == Type::b16) bits = std::bit_cast<uint16_t>(static_cast<_Float16>(number));
  return plain_number(type, bits) ? s.constant(type, bits) : Value();
}

/// A double has over twice a float's digits, so rounding one operation's result to it first does no harm.
std::optional<double> compute(const Expression& e, double a, double b, double c) {
  switch (e.op) {
    case Op::fneg: return -a;
    case Op::fabs: return std::fabs(a);
    case Op::fconvert: return a;
    case Op::fadd: return a + b;
    case Op::fsub: return a - b;
    case Op::fmul: return a * b;
    case Op::fdiv: return a / b;
    case Op::fsqrt: return std::sqrt(a);
    case Op::ffloor: return std::floor(a);
    case Op::fceil: return std::ceil(a);
    case Op::ftrunc: return std::trunc(a);
    case Op::fma:
      if (e.type == Type::b16) return std::nullopt;
      return e.type == Type::b64
                 ? std::fma(a, b, c)
                 : std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    default: break;
  }
  if (!e.flags.has(Flag::approximate) || e.type == Type::b64) return std::nullopt;
  switch (e.op) {
    case Op::fsin: return std::sin(a);
    case Op::fcos: return std::cos(a);
    case Op::fexp: return std::exp(a);
    case Op::fexp2: return std::exp2(a);
    case Op::flog: return std::log(a);
    case Op::flog2: return std::log2(a);
    default: return std::nullopt;
  }
}

Value fold_floats(Simplifier& s, const Expression& e) {
  std::array<double, Expression::kMaxOperands> numbers{};
  for (unsigned i = 0; i < e.count; ++i) {
    const std::optional<double> number = number_of(s, e.operand[i]);
    if (!number) return {};
    numbers[i] = *number;
  }
  const double a = numbers[0];
  if (e.op == Op::fcmp)
    return s.constant(Type::b1,
                      outcomes_of(e.payload.as<FloatPredicate>()) >> ((a >= numbers[1]) + (a > numbers[1])));
  if (e.op == Op::float_to_signed || e.op == Op::float_to_unsigned)
    return a >= 0 && a <= INT32_MAX ? s.constant(e.type, static_cast<uint64_t>(a)) : Value();
  if (s.function().float_mode.rounding_at_start != 0) return {};  // The host rounds to nearest.
  const std::optional<double> result = compute(e, a, numbers[1], numbers[2]);
  return result ? float_constant(s, e.type, *result) : Value();
}

/// An operation that is dropped no longer quietens a NaN, or flushes a denormal.
bool may_drop(Simplifier& s, const Expression& e) {
  const FloatMode mode = s.function().float_mode;
  return e.flags.has(Flag::no_nans) && (e.flags.has(Flag::approximate) ||
                                        (e.type == Type::b32 ? mode.f32_denormals : mode.f16_f64_denormals));
}

Value simplify_product(Simplifier& s, const Expression& e) {
  const Value x = e.operand[0];
  const std::optional<double> factor = number_of(s, e.operand[1]);
  if (!factor) return {};
  if (std::fabs(*factor) == 1 && may_drop(s, e)) return *factor == 1 ? x : s.op(Op::fneg, {x});
  if (*factor == 0 && e.flags.has_all({Flag::no_nans, Flag::no_signed_zeros})) return s.constant(e.type, 0);
  const Inst inner = s[x];
  if (inner.op != Op::fmul || !(e.flags & inner.flags).has(Flag::reassociate)) return {};
  const double product = *factor * number_of(s, inner.operand(1)).value_or(0);
  const Value both = std::fabs(product) >= 0x1p-14 ? float_constant(s, e.type, product) : Value();
  return both ? s.op(Op::fmul, {inner.operand(0), both}, e.flags & inner.flags) : Value();
}

/// For halves the hardware's reciprocal root takes denormals, and rounds once where a root and a division
/// round twice. HIP's `hrsqrt` relies on that.
Value reciprocal_root(Simplifier& s, const Expression& e) {
  const Inst root = s[e.operand[1]];
  const double dividend = number_of(s, e.operand[0]).value_or(0);
  if (e.type != Type::b16 || root.op != Op::fsqrt || std::fabs(dividend) != 1 ||
      !(e.flags & root.flags).has(Flag::contract))
    return {};
  const Value inverse = s.op(Op::native_rsq, {root.operand(0)});
  return dividend == 1 ? inverse : s.op(Op::fneg, {inverse});
}

/// A denormal power is lost in a sum with a much larger number, as in 1 + exp2(x), so it may be flushed.
Value add_to_power(Simplifier& s, const Expression& e) {
  const Inst power = s[e.operand[0]];
  if (power.op != Op::fexp2 || e.type != Type::b32 ||
      std::fabs(number_of(s, e.operand[1]).value_or(0)) < 0x1p-100)
    return {};
  return s.op(Op::fadd, {s.op(Op::native_exp2, {power.operand(0)}), e.operand[1]}, e.flags);
}

Value simplify_floats(Simplifier& s, const Expression& e) {
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  if (e.op == Op::signed_to_float || e.op == Op::unsigned_to_float || e.op == Op::fldexp) return {};
  if (const Value folded = s.constant_bits(x) ? fold_floats(s, e) : Value()) return folded;
  if (const Value sum = e.op == Op::fadd ? add_to_power(s, e) : Value()) return sum;
  if (e.flags.empty()) return {};
  const auto is_ignorable_zero = [&](Value value) {
    return e.flags.has(Flag::no_signed_zeros) && number_of(s, value) == 0 && may_drop(s, e);
  };
  switch (e.op) {
    case Op::fmul: return simplify_product(s, e);
    case Op::fdiv: return reciprocal_root(s, e);
    case Op::fadd: return is_ignorable_zero(y) ? x : Value();
    case Op::fsub: return is_ignorable_zero(y) ? x : is_ignorable_zero(x) ? s.op(Op::fneg, {y}) : Value();
    case Op::fma:
      if (is_ignorable_zero(e.operand[2])) return s.op(Op::fmul, {x, y}, e.flags);
      if (is_ignorable_zero(x) || is_ignorable_zero(y)) return e.operand[2];
      if (number_of(s, x) != 1 && number_of(s, y) != 1) return {};
      return s.op(Op::fadd, {number_of(s, x) == 1 ? y : x, e.operand[2]}, e.flags);
    default: return {};
  }
}

/// The constant that an instruction multiplies by.
std::optional<uint64_t> factor_of(Simplifier& s, const Inst& inst) {
  const bool is_product =
      inst.op == Op::mul || ((inst.op == Op::umul24 || inst.op == Op::smul24) && inst.flags.has(Flag::exact));
  if (inst.op != Op::shl && !is_product) return std::nullopt;
  const std::optional<uint64_t> bits = s.constant_bits(inst.operand(1));
  return bits && !is_product ? uint64_t{1} << *bits % bits_of(inst.type) : bits;
}

Value select_to_min_max(Simplifier& s, const Expression& e) {
  const Inst test = s[e.operand[0]];
  if (test.op != Op::icmp || e.type != Type::b32) return {};
  const bool is_swapped = test.operand(0) != e.operand[1];
  if (test.operand(is_swapped) != e.operand[1] || test.operand(!is_swapped) != e.operand[2]) return {};
  using enum IntPredicate;
  const auto predicate = test.as<IntPredicate>();
  if (predicate == eq || predicate == ne) return {};
  const bool takes_least =
      (predicate == ult || predicate == ule || predicate == slt || predicate == sle) != is_swapped;
  const Op op =
      is_signed(predicate) ? (takes_least ? Op::smin : Op::smax) : (takes_least ? Op::umin : Op::umax);
  return s.op(op, {e.operand[1], e.operand[2]});
}

}  // namespace

Value simplify_algebra(Simplifier& s, const Expression& e) {
  if (has_trait(e.op, Trait::floating))
    return has_trait(e.op, Trait::native) ? Value() : simplify_floats(s, e);
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  switch (e.op) {
    case Op::select:
      if (const Value simpler = simplify_selects(s, e)) return simpler;
      return select_to_min_max(s, e);
    case Op::add:
      if (s[x].op == Op::sub && s[x].operand(1) == y) return s[x].operand(0);
      return s[y].op == Op::sub && s[y].operand(1) == x ? s[y].operand(0) : Value();
    case Op::sub:
      if (s[x].op == Op::add && (s[x].operand(0) == y || s[x].operand(1) == y))
        return s[x].operand(s[x].operand(0) == y);
      return s[y].op == Op::sub && s[y].operand(0) == x ? s[y].operand(1) : Value();
    case Op::mul: {
      const std::optional<uint64_t> inner = s.constant_bits(y) ? factor_of(s, s[x]) : std::nullopt;
      if (!inner || e.type != Type::b32) return {};
      return s.op(Op::mul, {s[x].operand(0), s.b32(*inner * s[y].bits())},
                  e.flags & s[x].flags & Flag::no_unsigned_wrap);
    }
    case Op::shl:
      if (e.type != Type::b32 || s[x].op != Op::lshr || s[x].operand(1) != y || !s.constant_bits(y))
        return {};
      return s.op(Op::bit_and, {s[x].operand(0), s.b32(UINT64_MAX << s[y].bits())});
    default: return {};
  }
}

}  // namespace lanewise::opt
