#pragma once

#include <llvm/ADT/StringRef.h>

namespace lanewise::frontend {

/// Splits LLVM's text into tokens, of any version: it knows no keywords. A token is a string, a word or
/// number, a name with its sigil, or one other character. It is a part of the text, and empty at the end.
class TextTokens {
 public:
  explicit TextTokens(llvm::StringRef text) : rest_(text) {}

  llvm::StringRef next();
  llvm::StringRef peek() const { return TextTokens(*this).next(); }
  /// Takes the next token if it is this one.
  bool accept(llvm::StringRef token);
  /// Takes tokens up to the first outside brackets that `ends` accepts, or that closes a bracket which was
  /// open before. Gives all that it took, as one part of the text.
  llvm::StringRef take_until(bool (*ends)(llvm::StringRef));
  /// Takes a list in parentheses, if one is next, and gives the text from `first` to its end.
  llvm::StringRef with_arguments(llvm::StringRef first);

 private:
  llvm::StringRef rest_;
};

/// From the start of one part of a text to the end of a later one.
inline llvm::StringRef spanning(llvm::StringRef first, llvm::StringRef last) {
  return {first.begin(), static_cast<size_t>(last.end() - first.begin())};
}

}  // namespace lanewise::frontend
