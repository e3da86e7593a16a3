#include "isa/scanner.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"

namespace lanewise::isa {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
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
  const size_t first = at("-") ? 1 : 0;
  return first < rest_.size() && is_digit(rest_[first]);
}

bool Scanner::at_float() const {
  const size_t end = rest_.find_first_not_of("0123456789", 1);
  return at_number() && end != std::string_view::npos && (rest_[end] == '.' || rest_[end] == 'e');
}

bool Scanner::accept(std::string_view text) {
  if (!at(text)) return false;
  advance(text.size());
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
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
  expected(fmt::format("a name such as {}", names.back()));
}

int64_t Scanner::integer() {
  std::string_view digits = rest_.substr(at("-") ? 1 : 0);
  const bool is_hex = digits.starts_with("0x");
  digits.remove_prefix(is_hex ? 2 : 0);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, is_hex ? 16 : 10);
  if (error != std::errc{} || (end != digits.end() && is_word_letter(*end))) expected("an integer");
  const uint64_t value = at("-") ? -magnitude : magnitude;
  advance(end - rest_.begin());
  return static_cast<int64_t>(value);
}

int64_t Scanner::integer(int64_t lowest, int64_t highest) {
  const Scanner before = *this;
  const int64_t value = integer();
  if (value < lowest || value > highest)
    before.expected(fmt::format("an integer from {} to {}", lowest, highest));
  return value;
}

double Scanner::floating() {
  double value = 0;
  const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
  if (error != std::errc{}) expected("a number");
  advance(end - rest_.begin());
  return value;
}

void Scanner::expected(std::string_view what) const {
  fail("expected {} at column {} of '{}'", what, rest_.data() - line_.data() + 1, line_);
}

}  // namespace lanewise::isa
