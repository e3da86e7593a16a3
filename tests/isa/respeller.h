#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/table.h"

namespace lanewise::isa {

/// Changes printed instructions in the ways that people write them, and in ways that nobody should. The
/// result may mean something else, or nothing.
class Respeller {
 public:
  explicit Respeller(unsigned seed) : random_(seed) {}

  /// `line` is an instruction of this row, or a pair that starts with one.
  std::string respell(std::string_view line, Op op);

 private:
  struct Statement {
    Op op;
    std::string mnemonic;
    std::vector<std::string> operands;
    std::vector<std::string> modifiers;
  };

  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t count) { return below(count) == 0; }
  /// One of the words that blanks separate.
  std::string word_of(std::string_view words);

  static Statement split(std::string_view line, Op op);
  std::string join(const Statement& statement);

  void change(Statement& statement);
  void change_mnemonic(Statement& statement);
  void change_operand(Statement& statement);
  void change_modifiers(Statement& statement);
  void change_integer(std::string& text);
  void change_list(std::string& text);
  void change_register(std::string& text);
  void change_letters(std::string& text);
  std::string wrapped(std::string text);
  std::string immediate(Immediate kind);
  std::string modifier(Format format);

  std::mt19937 random_;
};

}  // namespace lanewise::isa
