#pragma once

#include <array>
#include <optional>

#include "ir/builder.h"

namespace lanewise::ir {

/// An integer as a sum of products of other values, modulo its width. Two that are written differently can be
/// subtracted, even through extensions, where flags promise that the narrow arithmetic does not wrap.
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

  /// Holds only if the value breaks no flag's promise. Costs: looks at no more than 24 instructions.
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
