// Peepholes that rest on known bits and demanded bits: masks, bit fields, shifts and narrow products.

#include "opt/simplify/simplifier.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// What `umul24` and `smul24` take. They run at four times the rate of the full multiplication.
constexpr unsigned kFastFactorBits = 24;

/// `value >> offset`, of which the low `width` bits are taken from `value` itself.
struct Field {
  Value value;
  unsigned offset = 0;
  unsigned width = 32;
};

Field field_of(Simplifier& s, Value value) {
  const Inst inst = s[value];
  const auto count = [&](unsigned operand) { return s.constant_bits(inst.operand(operand)).value_or(32); };
  switch (inst.op) {
    case Op::lshr:
    case Op::ashr:
      if (const unsigned offset = count(1); offset < 32) return {inst.operand(0), offset, 32 - offset};
      break;
    case Op::funnel_right:
      if (const unsigned offset = count(2); offset < 32) return {inst.operand(1), offset, 32 - offset};
      break;
    case Op::ubfe:
    case Op::sbfe:
      if (const unsigned offset = count(1), width = count(2); offset < 32 && width < 32 - offset)
        return {inst.operand(0), offset, width};
      break;
    default: break;
  }
  return {value};
}

/// A value that agrees with this one in the `demanded` bits, and needs one logical operation less if it can.
Value simplify_demanded_bits(Simplifier& s, Value value, uint64_t demanded) {
  const Inst inst = s[value];
  if (inst.op != Op::bit_and && inst.op != Op::bit_or && inst.op != Op::bit_xor) return value;
  for (const unsigned side : {1, 0}) {
    const KnownBits other = s.bits(inst.operand(side));
    if (((inst.op == Op::bit_and ? ~other.one : other.maybe) & demanded) == 0) return inst.operand(1 - side);
  }
  return value;
}

/// Remakes the expression if one operand can be simpler, given that only some of its bits matter.
Value with_demanded_bits(Simplifier& s, Expression e, unsigned operand, uint64_t demanded) {
  const Value simpler = simplify_demanded_bits(s, e.operand[operand], demanded);
  if (simpler == e.operand[operand]) return {};
  e.operand[operand] = simpler;
  e.flags = {};
  return s.make(e);
}

/// Looks through up to `depth` choices.
bool fits_signed_bits(Simplifier& s, Value value, unsigned bits, unsigned depth = 3) {
  const Inst inst = s[value];
  const auto fits = [&](Value operand) { return fits_signed_bits(s, operand, bits, depth - 1); };
  if (depth != 0 && (inst.op == Op::smin || inst.op == Op::smax || inst.op == Op::select) &&
      std::ranges::all_of(inst.operands().last(2), fits))
    return true;
  switch (inst.op) {
    case Op::constant: return fits_signed(sign_extend(inst.bits(), 32), bits);
    case Op::sext: return bits_of(s.type_of(inst.operand(0))) <= bits;
    case Op::ashr:
    case Op::sbfe: return field_of(s, value).width <= bits;
    default: return s.bits(value).fits(bits - 1);
  }
}

Value simplify_and(Simplifier& s, const Expression& e) {
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  if ((s.bits(x).maybe & ~s.bits(y).one) == 0) return x;
  const std::optional<uint64_t> mask = s.constant_bits(y);
  if (!mask || e.type != Type::b32) return {};
  if (std::has_single_bit(*mask + 1)) {
    const unsigned width = std::bit_width(*mask);
    if (const Field field = field_of(s, x); field.value != x && width <= field.width)
      return s.op(Op::ubfe, {field.value, s.b32(field.offset), s.b32(width)});
  }
  return with_demanded_bits(s, e, 0, *mask);
}

Value simplify_field(Simplifier& s, const Expression& e) {
  const Value x = e.operand[0];
  const unsigned offset = s.constant_bits(e.operand[1]).value_or(32);
  const unsigned width = s.constant_bits(e.operand[2]).value_or(32);
  if (offset >= 32 || width == 0 || width >= 32 || offset + width > 32) return {};
  const bool is_unsigned = e.op == Op::ubfe;
  if (s.bits(x).fits(offset + width - !is_unsigned)) return s.op(Op::lshr, {x, e.operand[1]});
  if (!is_unsigned && fits_signed_bits(s, x, offset + width)) return s.op(Op::ashr, {x, e.operand[1]});
  if (const Field field = field_of(s, x); field.value != x && offset + width <= field.width)
    return s.op(e.op, {field.value, s.b32(field.offset + offset), e.operand[2]});
  if (is_unsigned && offset == 0) return s.op(Op::bit_and, {x, s.b32(low_bits(width))});
  return with_demanded_bits(s, e, 0, low_bits(width) << offset);
}

Value simplify_shift(Simplifier& s, Expression& e) {
  const Value x = e.operand[0];
  if (e.op == Op::ashr && s.non_negative(x)) return s.op(Op::lshr, {x, e.operand[1]}, e.flags);
  const std::optional<uint64_t> count = s.constant_bits(e.operand[1]);
  if (!count) return with_demanded_bits(s, e, 1, bits_of(e.type) - 1);
  if (e.type != Type::b32) return {};
  if (e.op == Op::shl) {
    if (s.bits(x).fits(32 - *count)) e.flags |= Flag::no_unsigned_wrap;
    return with_demanded_bits(s, e, 0, UINT32_MAX >> *count);
  }
  if (const Inst inner = s[x]; inner.op == Op::shl) {
    const uint64_t left = s.constant_bits(inner.operand(1)).value_or(32);
    if (left <= *count)
      return s.op(e.op == Op::lshr ? Op::ubfe : Op::sbfe,
                  {inner.operand(0), s.b32(*count - left), s.b32(32 - *count)});
  }
  return with_demanded_bits(s, e, 0, UINT32_MAX << *count);
}

/// The scalar unit has only the full multiplication, so uniform products keep it.
Value simplify_multiply(Simplifier& s, Expression& e) {
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  if (e.type != Type::b32) return {};
  if (s.bits(x).maybe * s.bits(y).maybe <= UINT32_MAX) e.flags |= Flag::no_unsigned_wrap;
  if (!s.varying(x) && !s.varying(y)) return {};
  const InstFlags flags = e.flags | Flag::exact;
  if (s.bits(x).fits(kFastFactorBits) && s.bits(y).fits(kFastFactorBits))
    return s.op(Op::umul24, {x, y}, flags);
  if (fits_signed_bits(s, x, kFastFactorBits) && fits_signed_bits(s, y, kFastFactorBits))
    return s.op(Op::smul24, {x, y}, flags);
  return {};
}

bool cannot_wrap(Simplifier& s, Value x, Value y) {
  return s.bits(x).maybe <= low_bits(bits_of(s.type_of(x))) - s.bits(y).maybe;
}

Value simplify_min_max(Simplifier& s, const Expression& e) {
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  if ((e.op == Op::smin || e.op == Op::smax) && !(s.non_negative(x) && s.non_negative(y))) return {};
  const bool wants_least = e.op == Op::umin || e.op == Op::smin;
  if (s.bits(x).maybe <= s.bits(y).one) return wants_least ? x : y;
  if (s.bits(y).maybe <= s.bits(x).one) return wants_least ? y : x;
  return {};
}

/// Without NaNs, and with either zero as good as the other, `a < b ? a : b` is a minimum.
Value select_to_float_min_max(Simplifier& s, const Expression& e) {
  constexpr uint64_t kLess = 1;
  constexpr uint64_t kGreater = 4;
  const Inst test = s[e.operand[0]];
  if (test.op != Op::fcmp || !test.flags.has(Flag::no_nans) || !e.flags.has(Flag::no_signed_zeros)) return {};
  const uint64_t order = outcomes_of(test.as<FloatPredicate>()) & (kLess | kGreater);
  const bool in_order = test.operand(0) == e.operand[1] && test.operand(1) == e.operand[2];
  const bool exchanged = test.operand(0) == e.operand[2] && test.operand(1) == e.operand[1];
  if ((order != kLess && order != kGreater) || (!in_order && !exchanged)) return {};
  return s.op((order == kLess) == in_order ? Op::fmin : Op::fmax, {e.operand[1], e.operand[2]},
              Flag::no_nans);
}

}  // namespace

Value simplify_bits(Simplifier& s, Expression& e) {
  const Value x = e.operand[0];
  const Value y = e.operand[1];
  switch (e.op) {
    case Op::select: return select_to_float_min_max(s, e);
    case Op::high16: return with_demanded_bits(s, e, 0, 0xffff0000);
    case Op::trunc: return with_demanded_bits(s, e, 0, low_bits(bits_of(e.type)));
    case Op::sext: return s.non_negative(x) ? s.make(Op::zext, e.type, {x}) : Value();
    case Op::bit_and: return simplify_and(s, e);
    case Op::bit_or:
      if ((s.bits(x).maybe & s.bits(y).maybe) == 0 && e.type != Type::b1) e.flags |= Flag::disjoint;
      return (s.bits(y).maybe & ~s.bits(x).one) == 0 ? x : simplify_choice(s, e);
    case Op::bit_xor: return simplify_choice(s, e);
    case Op::add:
      if (cannot_wrap(s, x, y)) e.flags |= Flag::no_unsigned_wrap;
      return {};
    case Op::uadd_sat: return cannot_wrap(s, x, y) ? s.op(Op::add, {x, y}) : Value();
    case Op::mul: return simplify_multiply(s, e);
    case Op::sdiv:
    case Op::srem:
      if (!s.non_negative(x) || !s.non_negative(y)) return {};
      return s.op(e.op == Op::sdiv ? Op::udiv : Op::urem, {x, y}, e.flags);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return simplify_shift(s, e);
    case Op::funnel_right: return with_demanded_bits(s, e, 2, bits_of(e.type) - 1);
    case Op::umin:
    case Op::umax:
    case Op::smin:
    case Op::smax: return simplify_min_max(s, e);
    case Op::byte_permute: return simplify_bytes(s, e);
    case Op::abs: return s.non_negative(x) ? x : Value();
    case Op::ubfe:
    case Op::sbfe: return simplify_field(s, e);
    default: return {};
  }
}

}  // namespace lanewise::opt
