#include "isa/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace lanewise::isa {
namespace {

/// An arbitrary bound on the recursion.
constexpr unsigned kMaxDepth = 256;

struct Operator {
  std::string_view text;
  unsigned precedence;
  int64_t (*apply)(int64_t, int64_t);
};

constexpr int64_t truth(bool holds) { return holds ? -1 : 0; }
constexpr uint64_t bits(int64_t value) { return static_cast<uint64_t>(value); }
constexpr int64_t wrapped(uint64_t value) { return static_cast<int64_t>(value); }

/// An operator comes before those that are a prefix of it. Unlike in C, the bitwise ones bind tighter than
/// addition, shifts as tightly as products, and a comparison that holds gives -1.
constexpr auto kOperators = std::to_array<Operator>({
    {"||", 1, [](int64_t a, int64_t b) { return int64_t{a != 0 || b != 0}; }},
    {"&&", 2, [](int64_t a, int64_t b) { return int64_t{a != 0 && b != 0}; }},
    {"<<", 6, [](int64_t a, int64_t b) { return wrapped(bits(a) << (b & 63)); }},
    {">>", 6, [](int64_t a, int64_t b) { return wrapped(bits(a) >> (b & 63)); }},
    {"==", 3, [](int64_t a, int64_t b) { return truth(a == b); }},
    {"!=", 3, [](int64_t a, int64_t b) { return truth(a != b); }},
    {"<>", 3, [](int64_t a, int64_t b) { return truth(a != b); }},
    {"<=", 3, [](int64_t a, int64_t b) { return truth(a <= b); }},
    {">=", 3, [](int64_t a, int64_t b) { return truth(a >= b); }},
    {"<", 3, [](int64_t a, int64_t b) { return truth(a < b); }},
    {">", 3, [](int64_t a, int64_t b) { return truth(a > b); }},
    {"+", 4, [](int64_t a, int64_t b) { return wrapped(bits(a) + bits(b)); }},
    {"-", 4, [](int64_t a, int64_t b) { return wrapped(bits(a) - bits(b)); }},
    {"|", 5, [](int64_t a, int64_t b) { return a | b; }},
    {"^", 5, [](int64_t a, int64_t b) { return a ^ b; }},
    {"&", 5, [](int64_t a, int64_t b) { return a & b; }},
    {"!", 5, [](int64_t a, int64_t b) { return a | ~b; }},
    {"*", 6, [](int64_t a, int64_t b) { return wrapped(bits(a) * bits(b)); }},
    {"/", 6, [](int64_t a, int64_t b) { return b == -1 ? wrapped(-bits(a)) : a / b; }},
    {"%", 6, [](int64_t a, int64_t b) { return b == -1 ? 0 : a % b; }},
});

/// Removes the prefix that names it, as in C.
int take_radix(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const bool is_hex = digits[1] == 'x' || digits[1] == 'X';
  if (!is_hex && digits[1] != 'b' && digits[1] != 'B') return 8;
  digits.remove_prefix(2);
  return is_hex ? 16 : 2;
}

/// A precedence-climbing parser. After an error it gives zeros, and `is_valid` is false.
class Evaluator {
 public:
  explicit Evaluator(std::string_view text) : rest_(text) {}

  bool is_valid() const { return is_valid_; }
  std::string_view rest() const { return rest_; }

  int64_t binary(unsigned least_precedence = 1) {
    int64_t left = unary();
    while (is_valid_) {
      const Operator* next = next_operator();
      if (next == nullptr || next->precedence < least_precedence) break;
      accept(next->text);
      const int64_t right = binary(next->precedence + 1);
      if (right == 0 && (next->text == "/" || next->text == "%")) return invalid();
      left = next->apply(left, right);
    }
    return left;
  }

 private:
  int64_t invalid() {
    is_valid_ = false;
    return 0;
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  bool accept(std::string_view text) {
    skip_blanks();
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// A bar that no number follows closes an absolute value.
  const Operator* next_operator() {
    skip_blanks();
    if (rest_.empty() || rest_[0] == ',') return nullptr;
    const auto* found =
        std::ranges::find_if(kOperators, [&](const Operator& op) { return rest_.starts_with(op.text); });
    if (found == kOperators.end()) return nullptr;
    return found->text == "|" && !starts_expression(rest_.substr(1)) ? nullptr : found;
  }

  int64_t unary() {
    if (depth_ == kMaxDepth) return invalid();
    ++depth_;
    const int64_t value = primary();
    --depth_;
    return value;
  }

  int64_t primary() {
    if (accept("-")) return wrapped(-bits(unary()));
    if (accept("+")) return unary();
    if (accept("~")) return ~unary();
    if (accept("!")) return int64_t{unary() == 0};
    if (accept("'")) return character();
    const bool is_max = accept("max(");
    const bool is_list = is_max || accept("or(");
    if (!is_list && !accept("(")) return number();
    int64_t value = binary();
    while (is_list && is_valid_ && accept(",")) value = is_max ? std::max(value, binary()) : value | binary();
    return accept(")") ? value : invalid();
  }

  int64_t character() {
    constexpr std::string_view kEscapes = "tnbfr";
    const size_t size = rest_.starts_with('\\') ? 2 : 1;
    if (rest_.size() <= size || rest_[size] != '\'') return invalid();
    const char letter = rest_[size - 1];
    const size_t escape = size == 2 ? kEscapes.find(letter) : std::string_view::npos;
    rest_.remove_prefix(size + 1);
    return static_cast<uint8_t>(escape == std::string_view::npos ? letter : "\t\n\b\f\r"[escape]);
  }

  int64_t number() {
    const int radix = take_radix(rest_);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, radix);
    rest_.remove_prefix(end - rest_.begin());
    // C's suffixes mean nothing.
    for (const char suffix : {'u', 'l', 'l'}) {
      if (!rest_.empty() && std::tolower(static_cast<uint8_t>(rest_[0])) == suffix) rest_.remove_prefix(1);
    }
    const bool goes_on = !rest_.empty() && (std::isalnum(static_cast<uint8_t>(rest_[0])) != 0 ||
                                            rest_[0] == '_' || rest_[0] == '.');
    return error != std::errc{} || goes_on ? invalid() : wrapped(value);
  }

  std::string_view rest_;
  unsigned depth_ = 0;
  bool is_valid_ = true;
};

}  // namespace

bool starts_expression(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("-+~!( \t"), text.size()));
  return !text.empty() && ((text[0] >= '0' && text[0] <= '9') || text[0] == '\'' ||
                           text.starts_with("max(") || text.starts_with("or("));
}

std::optional<int64_t> take_expression(std::string_view& text) {
  Evaluator evaluator(text);
  const int64_t value = evaluator.binary();
  if (!evaluator.is_valid()) return std::nullopt;
  text = evaluator.rest();
  return value;
}

}  // namespace lanewise::isa
