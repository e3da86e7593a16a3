#include "ir/analysis/polynomial.h"

#include <algorithm>

#include "support/bits.h"

namespace lanewise::ir {

/// Works modulo 2^64. For a narrower value, the caller drops the upper bits.
class PolynomialReader {
 public:
  using Reading = Polynomial::Reading;

  explicit PolynomialReader(const Function& fn) : fn_(fn) {}

  Polynomial read(Value value, Reading reading) {
    const Inst& inst = fn_[value];
    Polynomial result;
    if (inst.op == Op::constant) {
      result.constant_ =
          reading == Reading::as_unsigned ? inst.bits() : sign_extend(inst.bits(), bits_of(inst.type));
    } else if (!read_into(result, inst, reading)) {
      result.constant_ = 0;
      result.count_ = 1;
      result.terms_[0] = {{value, reading}, {}, 1};
    }
    return result;
  }

 private:
  bool read_into(Polynomial& result, const Inst& inst, Reading reading) {
    if (steps_left_ == 0) return false;
    --steps_left_;
    const bool wraps =
        reading != Reading::modular &&
        !inst.flags.has(reading == Reading::as_signed ? Flag::no_signed_wrap : Flag::no_unsigned_wrap);
    const auto operand = [&](unsigned index) { return read(inst.operand(index), reading); };
    const auto sum = [&](uint64_t sign) {
      result = operand(0);
      return result.add(operand(1), sign);
    };
    switch (inst.op) {
      case Op::bit_or: return inst.flags.has(Flag::disjoint) && sum(1);
      case Op::ptr_add:
      case Op::add: return !wraps && sum(1);
      case Op::sub: return !wraps && sum(-1);
      case Op::shl: {
        const std::optional<uint64_t> count = fn_.constant_bits(inst.operand(1));
        return !wraps && count && result.add(operand(0), uint64_t{1} << *count % bits_of(inst.type));
      }
      case Op::umul24:
      case Op::smul24: return !wraps && inst.flags.has(Flag::exact) && read_product(result, inst, reading);
      case Op::mul: return !wraps && read_product(result, inst, reading);
      case Op::umul_wide: return read_product(result, inst, Reading::as_unsigned);
      case Op::smul_wide: return read_product(result, inst, Reading::as_signed);
      case Op::zext:
      case Op::sext:
        if (fn_[inst.operand(0)].type != Type::b32) return false;
        result = read(inst.operand(0), inst.op == Op::zext ? Reading::as_unsigned : Reading::as_signed);
        return true;
      default: return false;
    }
  }

  bool read_product(Polynomial& result, const Inst& inst, Reading reading) {
    const Polynomial left = read(inst.operand(0), reading);
    return result.add_product(left, read(inst.operand(1), reading));
  }

  const Function& fn_;
  /// An arbitrary bound on the instructions that are read. What lies beyond counts as opaque.
  unsigned steps_left_ = 24;
};

Polynomial Polynomial::of(const Function& fn, Value value) {
  return PolynomialReader(fn).read(value, Reading::modular);
}

bool Polynomial::add(Term term) {
  if (term.coefficient == 0) return true;
  if (term.second < term.first) std::swap(term.first, term.second);
  const auto factors = [](const Term& of) { return std::pair(of.first, of.second); };
  Term* end = terms_.data() + count_;
  Term* at =
      std::find_if(terms_.data(), end, [&](const Term& other) { return factors(other) >= factors(term); });
  if (at != end && factors(*at) == factors(term)) {
    at->coefficient += term.coefficient;
    if (at->coefficient == 0) count_ = std::copy(at + 1, end, at) - terms_.data();
    return true;
  }
  if (count_ == kMaxTerms) return false;
  std::copy_backward(at, end, end + 1);
  *at = term;
  ++count_;
  return true;
}

bool Polynomial::add(const Polynomial& other, uint64_t times) {
  constant_ += other.constant_ * times;
  return std::ranges::all_of(other.terms(), [&](const Term& term) {
    return add({term.first, term.second, term.coefficient * times});
  });
}

bool Polynomial::add_product(const Polynomial& left, const Polynomial& right) {
  if (!add(right, left.constant_)) return false;
  for (const Term& one : left.terms()) {
    if (!add({one.first, one.second, one.coefficient * right.constant_})) return false;
    for (const Term& other : right.terms()) {
      if (one.second.value || other.second.value ||
          !add({one.first, other.first, one.coefficient * other.coefficient}))
        return false;
    }
  }
  return true;
}

std::optional<Polynomial> Polynomial::minus(const Polynomial& other) const {
  Polynomial result = *this;
  return result.add(other, -1) ? std::optional(result) : std::nullopt;
}

bool Polynomial::operator==(const Polynomial& other) const {
  return constant_ == other.constant_ && std::ranges::equal(terms(), other.terms());
}

Value Polynomial::emit(Builder& build, Type type) const {
  const auto widened = [&](Factor factor) {
    if (factor.reading == Reading::modular) return factor.value;
    return build.emit(factor.reading == Reading::as_signed ? Op::sext : Op::zext, type, {factor.value});
  };
  Value sum = build.constant(type, constant_);
  for (const Term& term : terms()) {
    Value product = widened(term.first);
    if (term.second.value) product = build.op(Op::mul, {product, widened(term.second)});
    sum = build.op(Op::add, {build.op(Op::mul, {product, build.constant(type, term.coefficient)}), sum});
  }
  return sum;
}

}  // namespace lanewise::ir
