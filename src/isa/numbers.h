#pragma once

// Numbers written as operands, as LLVM's assembler reads them. Private to the isa library.

#include <cstdint>
#include <optional>

#include "isa/inst.h"
#include "isa/scanner.h"

namespace lanewise::isa {

/// Whether the operand reads a constant as 64 bits.
inline bool is_64_bit(const OperandInfo& kind) {
  return kind.type == DataType::f64 || kind.type == DataType::i64 ||
         (kind.type == DataType::bits && kind.dwords == 2);
}

/// An exponent that overflows is the only way to write this as a float.
constexpr std::string_view kInfinityName = "1e999";

struct Number {
  Reg reg;  ///< An inline constant or `kLiteral`; off if the operand is no number.
  uint32_t literal = 0;
  bool is_float = false;
  bool is_marked = false;   ///< With `lit`, so that it stays a literal.
  bool is_rounded = false;  ///< A float that is only nearly its inline constant.
  int64_t integer = 0;      ///< As written.
};

/// A use, with the type that the assembler gives a number there. That is not always what the instruction
/// reads.
OperandInfo written_kind(Op op, unsigned use, Target target);

/// Reads an integer, a float or `lit(...)`. An integer gives the operand's bits, except that one of 32 bits
/// gives an f64's upper half.
Number parse_number(Scanner& scanner, Op op, unsigned use, Target target);

/// The inline constant that the assembler puts in the place of this literal, unless it is marked.
std::optional<Reg> constant_for_literal(uint32_t literal, const OperandInfo& kind, Target target);

/// The number that gives what `use` reads after its abs and neg. Throws `Error` if there is none.
Number with_sign_modifiers(Number number, const Operand& use, const OperandInfo& kind, Target target);

}  // namespace lanewise::isa
