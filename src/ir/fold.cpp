#include "ir/fold.h"

#include "ir/evaluate.h"
#include "support/bits.h"

namespace lanewise::ir {
namespace {

/// Bounds the chains of rules, which in unreachable code could go round for ever. The number is arbitrary: a
/// longer chain only stays less folded.
constexpr unsigned kMaxSteps = 6;

/// One step: each rule gives a value, changes the expression with `become`, or does neither.
class Folder {
 public:
  Folder(Function& fn, Expression& expression)
      : fn_(fn), e_(expression), x_(e_.operand[0]), y_(e_.operand[1]), def_(fn[x_]) {}

  bool changed() const { return changed_; }

  Value step() {
    if (def_.op == Op::constant) {
      if (const Value result = fold_constants(); result || changed_) return result;
    }
    switch (e_.op) {
      case Op::select: return fold_select();
      case Op::extract: return fold_extract();
      case Op::pack16: return fold_pack();
      case Op::high16: return fold_high16();
      case Op::trunc: return fold_trunc();
      case Op::zext:
      case Op::sext:
      case Op::anyext: return fold_extension();
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return fold_logic();
      case Op::ptr_add:
      case Op::add: return fold_add();
      case Op::sub: return fold_sub();
      case Op::mul: return fold_mul();
      case Op::umul_high:
      case Op::smul_high:
      case Op::umul_wide:
      case Op::smul_wide:
      case Op::umul24:
      case Op::smul24: return is(y_, 0) ? constant(0) : Value();
      case Op::udiv:
      case Op::urem: return fold_division();
      case Op::shl:
      case Op::lshr:
      case Op::ashr: return fold_shift();
      case Op::funnel_right: return fold_funnel();
      case Op::umin:
      case Op::umax:
      case Op::smin:
      case Op::smax: return x_ == y_ ? x_ : Value();
      case Op::icmp: return fold_compare();
      case Op::bit_select: return fold_bit_select();
      case Op::from_flat: return def_.op == Op::to_flat && def_.payload == e_.payload ? inner() : Value();
      case Op::fneg: return def_.op == Op::fneg ? inner() : Value();
      case Op::fabs:
        return def_.op == Op::fneg || def_.op == Op::fabs ? become(Op::fabs, {inner()}) : Value();
      default: return {};
    }
  }

 private:
  unsigned bits() const { return bits_of(e_.type); }
  uint64_t ones() const { return low_bits(bits()); }
  Value constant(uint64_t value) { return fn_.constant(e_.type, value); }
  Value b32(uint64_t value) { return fn_.constant(Type::b32, value); }
  bool is(Value value, uint64_t wanted) const { return fn_.constant_bits(value) == wanted; }
  bool is_undef(Value value) const { return fn_[value].op == Op::undef; }
  Type type_of(Value value) const { return fn_[value].type; }
  Value inner() const { return def_.operand(0); }

  /// The constant in `x = op(inner, constant)`.
  std::optional<uint64_t> inner_constant(Op op) const {
    return def_.op == op ? fn_.constant_bits(def_.operand(1)) : std::nullopt;
  }

  Value become(Op op, std::initializer_list<Value> operands, InstFlags flags = {}, Payload payload = {}) {
    e_ = Expression(op, e_.type, std::span(operands), payload, flags);
    changed_ = true;
    return {};
  }

  Value become_not(Value value) { return become(Op::bit_xor, {value, constant(ones())}); }

  Value become_compare(IntPredicate predicate, Value left, Value right) {
    return become(Op::icmp, {left, right}, {}, predicate);
  }

  Value fold_constants() {
    std::array<uint64_t, Expression::kMaxOperands> values{};
    for (unsigned i = 0; i < e_.count; ++i) {
      const Inst& operand = fn_[e_.operand[i]];
      if (operand.op == Op::constant) {
        values[i] = operand.bits();
        continue;
      }
      if (e_.op == Op::icmp) return become_compare(swapped(e_.payload.as<IntPredicate>()), y_, x_);
      return has_trait(e_.op, Trait::commutative) ? become(e_.op, {y_, x_}, e_.flags) : Value();
    }
    if (e_.op == Op::signed_to_float || e_.op == Op::unsigned_to_float) return fold_exact_conversion();
    const std::optional<uint64_t> result =
        evaluate(e_.op, bits_of(def_.type), std::span(values).first<3>(), e_.payload);
    return result ? constant(*result) : Value();
  }

  Value fold_exact_conversion() {
    const int64_t number = sign_extend(def_.bits(), bits_of(def_.type));
    if (e_.type == Type::b16 || !fits_signed(number, 24) || (number < 0 && e_.op == Op::unsigned_to_float))
      return {};
    if (e_.type == Type::b32) return constant(std::bit_cast<uint32_t>(static_cast<float>(number)));
    return constant(std::bit_cast<uint64_t>(static_cast<double>(number)));
  }

  Value fold_select() {
    const Value if_true = y_;
    const Value if_false = e_.operand[2];
    if (is(x_, 1) || if_true == if_false || is_undef(if_false)) return if_true;
    if (is(x_, 0) || is_undef(if_true)) return if_false;
    if (inner_constant(Op::bit_xor) == 1) return become(Op::select, {inner(), if_false, if_true}, e_.flags);
    if (e_.type == Type::b1) {
      if (is(if_false, 0)) return become(Op::bit_and, {x_, if_true});
      if (is(if_true, 1)) return become(Op::bit_or, {x_, if_false});
      if (is(if_true, 0) && is(if_false, 1)) return become_not(x_);
    }
    return {};
  }

  Value fold_extract() {
    const unsigned dword = e_.payload.number<Index>();
    if (def_.op == Op::tuple) return def_.operand(dword);
    if (def_.op == Op::undef) return fn_.undef(Type::b32);
    if (def_.op != Op::zext && def_.op != Op::sext) return {};
    const bool whole = type_of(inner()) == Type::b32;
    if (dword == 0) return whole ? inner() : become(def_.op, {inner()});
    if (def_.op == Op::zext) return constant(0);
    return whole ? become(Op::ashr, {inner(), b32(31)}) : Value();
  }

  Value fold_pack() {
    if (is_undef(y_)) return become(Op::anyext, {x_});
    if (is(y_, 0)) return become(Op::zext, {x_});
    const Inst& high = fn_[y_];
    if (high.op != Op::high16) return {};
    return is_undef(x_) || (def_.op == Op::trunc && inner() == high.operand(0)) ? high.operand(0) : Value();
  }

  Value fold_high16() {
    if (def_.op == Op::undef) return fn_.undef(e_.type);
    if (def_.op == Op::pack16) return def_.operand(1);
    if (def_.op == Op::zext) return constant(0);
    return inner_constant(Op::shl) == 16 ? become(Op::trunc, {inner()}) : Value();
  }

  Value fold_trunc() {
    if (e_.type == Type::b32) return become(Op::extract, {x_}, {}, Index{0});
    switch (def_.op) {
      case Op::undef: return fn_.undef(e_.type);
      case Op::trunc:
      case Op::zext:
      case Op::sext:
      case Op::anyext:
      case Op::pack16:
      case Op::tuple:
        if (type_of(inner()) == e_.type) return inner();
        return type_of(inner()) > e_.type ? become(Op::trunc, {inner()}) : Value();
      default: break;
    }
    if ((inner_constant(Op::bit_and).value_or(0) & ones()) == ones()) return become(Op::trunc, {inner()});
    const bool upper_half = inner_constant(Op::lshr) == 16 || inner_constant(Op::ashr) == 16;
    if (upper_half && def_.type == Type::b32 && e_.type == Type::b16) return become(Op::high16, {inner()});
    return {};
  }

  Value fold_extension() {
    if (def_.op == Op::undef) return e_.op == Op::anyext ? fn_.undef(e_.type) : constant(0);
    if (def_.op == Op::zext || (def_.op == Op::sext && e_.op == Op::sext)) return become(def_.op, {inner()});
    if (e_.type != Type::b32) return {};
    if (def_.op == Op::high16) return become(e_.op == Op::sext ? Op::ashr : Op::lshr, {inner(), b32(16)});
    if (def_.op != Op::trunc || type_of(inner()) != Type::b32) return {};
    if (e_.op == Op::anyext) return inner();
    if (e_.op == Op::sext) return become(Op::sbfe, {inner(), b32(0), b32(bits_of(def_.type))});
    return become(Op::bit_and, {inner(), b32(low_bits(bits_of(def_.type)))});
  }

  Value fold_logic() {
    if (x_ == y_) return e_.op == Op::bit_xor ? constant(0) : x_;
    const std::optional<uint64_t> mask = fn_.constant_bits(y_);
    if (!mask) return {};
    if (*mask == 0) return e_.op == Op::bit_and ? y_ : x_;
    if (*mask == ones() && e_.op != Op::bit_xor) return e_.op == Op::bit_and ? x_ : y_;
    if (const std::optional<uint64_t> other = inner_constant(e_.op)) {
      const std::array<uint64_t, 3> both{*mask, *other};
      return become(e_.op, {inner(), constant(evaluate(e_.op, bits(), both, {}).value_or(0))});
    }
    if (def_.op == Op::icmp)
      return become_compare(negated(def_.as<IntPredicate>()), inner(), def_.operand(1));
    if (def_.op == Op::fcmp)
      return become(Op::fcmp, {inner(), def_.operand(1)}, def_.flags, negated(def_.as<FloatPredicate>()));
    return {};
  }

  Value fold_add() {
    const std::optional<uint64_t> addend = fn_.constant_bits(y_);
    if (!addend) return {};
    if (*addend == 0) return x_;
    const std::optional<uint64_t> other = inner_constant(e_.op);
    if (!other) return {};
    const uint64_t sum = *addend + *other;
    InstFlags flags = e_.flags & def_.flags;
    if (((sum ^ *addend) & (sum ^ *other)) >> (bits() - 1) & 1) flags.set(Flag::no_signed_wrap, false);
    return become(e_.op, {inner(), constant(sum)}, flags);
  }

  Value fold_sub() {
    if (x_ == y_) return constant(0);
    const std::optional<uint64_t> amount = fn_.constant_bits(y_);
    if (!amount) return {};
    const bool negatable = *amount != uint64_t{1} << (bits() - 1);
    return become(Op::add, {x_, constant(-*amount)},
                  negatable ? e_.flags & Flag::no_signed_wrap : InstFlags());
  }

  Value fold_mul() {
    const std::optional<uint64_t> factor = fn_.constant_bits(y_);
    if (!factor) return {};
    if (*factor == 0) return y_;
    if (*factor == ones()) return become(Op::sub, {constant(0), x_});
    if (!std::has_single_bit(*factor)) return {};
    const unsigned count = std::countr_zero(*factor);
    return become(Op::shl, {x_, b32(count)}, count + 1 < bits() ? e_.flags : InstFlags());
  }

  Value fold_division() {
    const uint64_t divisor = fn_.constant_bits(y_).value_or(0);
    if (!std::has_single_bit(divisor)) return {};
    if (e_.op == Op::urem) return become(Op::bit_and, {x_, constant(divisor - 1)});
    return become(Op::lshr, {x_, b32(std::countr_zero(divisor))}, e_.flags);
  }

  Value fold_shift() {
    if (is(x_, 0)) return x_;
    const std::optional<uint64_t> count = fn_.constant_bits(y_);
    if (!count) return {};
    if (*count == 0) return x_;
    if (*count >= bits()) return become(e_.op, {x_, b32(*count % bits())}, e_.flags);
    const std::optional<uint64_t> other = inner_constant(e_.op);
    if (!other) return {};
    const uint64_t sum = *count + *other % bits();
    if (sum < bits()) return become(e_.op, {inner(), b32(sum)}, e_.flags & def_.flags);
    return e_.op == Op::ashr ? become(Op::ashr, {inner(), b32(bits() - 1)}) : constant(0);
  }

  Value fold_funnel() {
    if (is(x_, 0)) return become(Op::lshr, {y_, e_.operand[2]});
    const std::optional<uint64_t> count = fn_.constant_bits(e_.operand[2]);
    if (!count) return {};
    if (*count % bits() == 0) return y_;
    return is(y_, 0) ? become(Op::shl, {x_, b32(bits() - *count % bits())}) : Value();
  }

  Value fold_bit_select() {
    const Value other = e_.operand[2];
    if (y_ == other || is(x_, ones())) return y_;
    if (is(x_, 0)) return other;
    return is(other, 0) ? become(Op::bit_and, {x_, y_}) : Value();
  }

  Value fold_compare() {
    const auto compare = [&](uint64_t left, uint64_t right) {
      const std::array<uint64_t, 3> both{left & low_bits(bits_of(def_.type)), right};
      return evaluate(Op::icmp, bits_of(def_.type), both, e_.payload) == 1;
    };
    if (x_ == y_) return constant(compare(0, 0));
    const std::optional<uint64_t> right = fn_.constant_bits(y_);
    if (!right) return {};

    // A comparison of one of two constants is the condition that chose it.
    std::optional<uint64_t> if_true;
    std::optional<uint64_t> if_false;
    if (def_.op == Op::select) {
      if_true = fn_.constant_bits(def_.operand(1));
      if_false = fn_.constant_bits(def_.operand(2));
    } else if ((def_.op == Op::zext || def_.op == Op::sext) && type_of(inner()) == Type::b1) {
      if_true = def_.op == Op::zext ? 1 : UINT64_MAX;
      if_false = 0;
    }
    if (!if_true || !if_false) return {};
    return become(Op::select,
                  {inner(), constant(compare(*if_true, *right)), constant(compare(*if_false, *right))});
  }

  Function& fn_;
  Expression& e_;
  const Value x_;
  const Value y_;
  const Inst def_;  // Of `x_`; a copy, since a new constant can move the function's instructions.
  bool changed_ = false;
};

}  // namespace

Value fold(Function& fn, Expression& expression) {
  for (unsigned i = 0; i < kMaxSteps; ++i) {
    Folder folder(fn, expression);
    const Value result = folder.step();
    if (!folder.changed()) return result;
  }
  return {};
}

Value fold_tuple(Function& fn, std::span<const Value> dwords) {
  const Type type = type_of_bits(32 * dwords.size());
  if (type == Type::b64 && fn[dwords[0]].op == Op::constant && fn[dwords[1]].op == Op::constant)
    return fn.constant(type, fn[dwords[0]].bits() | fn[dwords[1]].bits() << 32);
  Value source;
  for (size_t i = 0; i < dwords.size(); ++i) {
    const Inst& dword = fn[dwords[i]];
    if (dword.op == Op::undef) continue;
    if (dword.op != Op::extract || dword.index() != i || (source && source != dword.operand(0))) return {};
    source = dword.operand(0);
  }
  if (!source) return fn.undef(type);
  return fn[source].type == type ? source : Value();
}

}  // namespace lanewise::ir
