#include "frontend/llvm/text_tokens.h"

#include <llvm/ADT/StringExtras.h>

namespace lanewise::frontend {
namespace {

using llvm::StringRef;

/// A plus sign is part of floats.
bool is_in_word(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '-' || c == '+' || c == '$';
}

bool is_sigil(char c) { return c == '%' || c == '@' || c == '!' || c == '#' || c == '^' || c == '$'; }

StringRef skip_comments(StringRef text) {
  while (true) {
    text = text.drop_while(llvm::isSpace);
    if (text.starts_with(";")) {
      text = text.substr(text.find('\n'));
    } else if (text.starts_with("/*")) {
      text = text.substr(text.find("*/", 2)).substr(2);
    } else {
      return text;
    }
  }
}

}  // namespace

StringRef TextTokens::next() {
  rest_ = skip_comments(rest_);
  if (rest_.empty()) return rest_;
  size_t size = is_sigil(rest_[0]) ? 1 : 0;
  if (rest_.substr(size).starts_with("\"")) {
    size = std::min(rest_.find('"', size + 1), rest_.size() - 1) + 1;
  } else {
    while (size < rest_.size() && is_in_word(rest_[size])) ++size;
  }
  const StringRef token = rest_.take_front(std::max<size_t>(size, 1));
  rest_ = rest_.drop_front(token.size());
  return token;
}

bool TextTokens::accept(StringRef token) {
  if (peek() != token) return false;
  next();
  return true;
}

StringRef TextTokens::take_until(bool (*ends)(StringRef)) {
  StringRef taken = peek().take_front(0);
  for (int depth = 0;;) {
    const StringRef token = peek();
    if (token.empty() || (depth == 0 && ends(token))) return taken;
    if (StringRef("([{<").contains(token[0])) ++depth;
    if (StringRef(")]}>").contains(token[0]) && --depth < 0) return taken;
    taken = spanning(taken, next());
  }
}

StringRef TextTokens::with_arguments(StringRef first) {
  if (!accept("(")) return first;
  take_until([](StringRef) { return false; });
  return spanning(first, next());
}

}  // namespace lanewise::frontend
