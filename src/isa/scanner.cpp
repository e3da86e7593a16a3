#include "isa/scanner.h"

#include <algorithm>
#include <charconv>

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

/// Removes the prefix that names it, as in C.
int take_radix(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const bool is_hex = digits[1] == 'x' || digits[1] == 'X';
  if (!is_hex && digits[1] != 'b' && digits[1] != 'B') return 8;
  digits.remove_prefix(2);
  return is_hex ? 16 : 2;
}

}  // namespace

Scanner::Scanner(std::string_view line)
    : line_(line), rest_(line.substr(0, std::min(line.find(';'), line.find("//")))) {
  advance(0);
}

void Scanner::advance(size_t count) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", count), rest_.size()));
}

bool Scanner::at_number() const {
  const std::string_view digits = after_sign(rest_);
  return !digits.empty() && is_digit(digits[0]);
}

bool Scanner::at_float() const {
  if (!at_number()) return false;
  const std::string_view digits = after_sign(rest_);
  // Any other number that starts with 0 is an integer in some radix.
  if (digits[0] == '0') return digits.starts_with("0.");
  const size_t end = digits.find_first_not_of("0123456789");
  return end != std::string_view::npos && (digits[end] == '.' || digits[end] == 'e');
}

bool Scanner::accept(std::string_view text) {
  if (!at(text)) return false;
  advance(text.size());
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
  std::string_view digits = after_sign(rest_);
  const int radix = take_radix(digits);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, radix);
  if (error != std::errc{} || (end != digits.end() && is_word_letter(*end))) expected("an integer");
  const uint64_t value = at("-") ? -magnitude : magnitude;
  advance(end - rest_.begin());
  return static_cast<int64_t>(value);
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
  const auto [end, error] = std::from_chars(after_sign(rest_).begin(), rest_.end(), value);
  if (error != std::errc{} || (end != rest_.end() && is_word_letter(*end))) expected("a number");
  if (at("-")) value = -value;
  advance(end - rest_.begin());
  return value;
}

void Scanner::expected(std::string_view what) const {
  fail("expected {} at column {} of '{}'", what, rest_.data() - line_.data() + 1, line_);
}

}  // namespace lanewise::isa
