#include "isa/scanner.h"

#include <algorithm>
#include <charconv>

#include "isa/expression.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::isa {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// What follows the minus sign that may be here. Blanks may come between.
std::string_view after_sign(std::string_view text) {
  if (!text.starts_with('-')) return text;
  return text.substr(std::min(text.find_first_not_of(" \t", 1), text.size()));
}

bool is_hex(std::string_view digits) { return digits.starts_with("0x") || digits.starts_with("0X"); }

bool starts_float(std::string_view digits) {
  if (digits.starts_with('.')) return digits.size() > 1 && is_digit(digits[1]);
  if (digits.empty() || !is_digit(digits[0])) return false;
  const bool hex = is_hex(digits);
  // Any other number that starts with 0 is an integer in some radix.
  if (!hex && digits[0] == '0') return digits.starts_with("0.");
  const size_t end =
      hex ? digits.find_first_not_of("0123456789abcdefABCDEF", 2) : digits.find_first_not_of("0123456789");
  return end != std::string_view::npos &&
         std::string_view(hex ? ".pP" : ".eE").find(digits[end]) != std::string_view::npos;
}

}  // namespace

Scanner::Scanner(std::string_view line)
    : line_(line), rest_(line.substr(0, std::min(line.find(';'), line.find("//")))) {
  advance(0);
}

void Scanner::advance(size_t count) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", count), rest_.size()));
}

/// LLVM's assembler takes no operand that starts with two minus signs.
bool Scanner::at_number() const {
  return at_float() || (starts_expression(rest_) && !(at("-") && after_sign(rest_).starts_with('-')));
}

bool Scanner::at_float() const { return starts_float(after_sign(rest_)); }

/// Blanks may come before a colon or a parenthesis that ends the text, as in `abs (`.
bool Scanner::accept(std::string_view text) {
  size_t size = text.size();
  if (!at(text)) {
    if (size < 3 || (text.back() != ':' && text.back() != '(') || !at(text.substr(0, size - 1))) return false;
    size = rest_.find_first_not_of(" \t", size - 1);
    if (size == std::string_view::npos || rest_[size] != text.back()) return false;
    ++size;
  }
  advance(size);
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) expected(format_text("'{}'", text));
}

std::string_view Scanner::peek_word() const {
  return rest_.substr(0, std::ranges::find_if_not(rest_, is_word_letter) - rest_.begin());
}

std::string_view Scanner::word() {
  const std::string_view text = peek_word();
  if (text.empty()) expected("a name");
  advance(text.size());
  return text;
}

bool Scanner::accept_word(std::string_view text) {
  return !text.empty() && peek_word() == text && accept(text);
}

unsigned Scanner::one_of(std::span<const std::string_view> names) {
  for (unsigned index = 0; index < names.size(); ++index) {
    if (accept_word(names[index])) return index;
  }
  expected(format_text("a name such as {}", names.back()));
}

int64_t Scanner::integer() {
  const std::optional<int64_t> value = take_expression(rest_);
  if (!value) expected("an integer");
  advance(0);
  return *value;
}

int64_t Scanner::integer(int64_t lowest, int64_t highest) {
  const Scanner before = *this;
  const int64_t value = integer();
  if (value < lowest || value > highest)
    before.expected(format_text("an integer from {} to {}", lowest, highest));
  return value;
}

double Scanner::floating() {
  double value = 0;
  const std::string_view digits = after_sign(rest_);
  const auto [end, error] =
      is_hex(digits) ? std::from_chars(digits.begin() + 2, digits.end(), value, std::chars_format::hex)
                     : std::from_chars(digits.begin(), digits.end(), value);
  const bool lacks_exponent =
      is_hex(digits) && std::string_view(digits.begin(), end).find_first_of("pP") == std::string_view::npos;
  if (error != std::errc{} || lacks_exponent || (end != rest_.end() && is_word_letter(*end)))
    expected("a number");
  if (at("-")) value = -value;
  advance(end - rest_.begin());
  return value;
}

void Scanner::expected(std::string_view what) const {
  fail("expected {} at column {} of '{}'", what, rest_.data() - line_.data() + 1, line_);
}

}  // namespace lanewise::isa
