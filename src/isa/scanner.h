#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lanewise::isa {

/// Reads the tokens of one line of assembly, skipping blanks. What must be there and is not throws `Error`.
class Scanner {
 public:
  explicit Scanner(std::string_view line);

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  bool at(std::string_view text) const { return rest_.starts_with(text); }
  bool at_number() const;
  /// Whether the number here has a fraction or an exponent.
  bool at_float() const;

  bool accept(std::string_view text);
  void expect(std::string_view text);

  /// The letters, digits and underscores here; empty if there are none.
  std::string_view peek_word() const;
  std::string_view word();
  bool accept_word(std::string_view text);
  /// Reads one of `names` and gives its index.
  unsigned one_of(std::span<const std::string_view> names);

  /// An expression, wrapped to 64 bits.
  int64_t integer();
  int64_t integer(int64_t lowest, int64_t highest);
  double floating();

  /// Throws, saying what was expected and where.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  void advance(size_t count);

  std::string_view line_;
  std::string_view rest_;
};

}  // namespace lanewise::isa
