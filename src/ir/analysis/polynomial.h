#pragma once

#include <array>
#include <optional>

#include "ir/builder.h"

namespace lanewise::ir {

/// An integer as a polynomial of degree 2 in other values, modulo its width. It gives the distance between
/// two addresses that are written differently, even through extensions, where no-wrap flags allow that.
class Polynomial {
 public:
  /// How a value's bits are read. One as wide as the whole may be read either way.
  enum class Reading : uint8_t { modular, as_unsigned, as_signed };

  struct Factor {
    Value value;  ///< None stands for 1.
    Reading reading = Reading::modular;

    auto operator<=>(const Factor&) const = default;
  };

  struct Term {
    Factor first;
    Factor second;
    uint64_t coefficient = 0;

    bool operator==(const Term&) const = default;
  };

  /// Holds unless the value is poison.
  /// Costs: looks at a bounded number of instructions.
  static Polynomial of(const Function& fn, Value value);

  /// None if it has too many terms.
  std::optional<Polynomial> minus(const Polynomial& other) const;

  /// Those that are not constant, in the order of their factors.
  std::span<const Term> terms() const { return {terms_.data(), count_}; }
  uint64_t constant() const { return constant_; }

  Value emit(Builder& build, Type type) const;

  bool operator==(const Polynomial& other) const;

 private:
  friend class PolynomialReader;
  /// An arbitrary bound that keeps a polynomial off the heap. A longer sum counts as one opaque value.
  static constexpr size_t kMaxTerms = 8;

  /// These give false, and leave nonsense, if the result does not fit.
  bool add(Term term);
  bool add(const Polynomial& other, uint64_t times);
  bool add_product(const Polynomial& left, const Polynomial& right);

  std::array<Term, kMaxTerms> terms_;
  size_t count_ = 0;
  uint64_t constant_ = 0;
};

}  // namespace lanewise::ir
