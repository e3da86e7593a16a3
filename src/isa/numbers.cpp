#include "isa/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "isa/constants.h"
#include "isa/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
};

FloatFormat float_format(DataType type) {
  if (type == DataType::f16 || type == DataType::packed_f16) return {5, 10};
  if (type == DataType::bf16 || type == DataType::packed_bf16) return {8, 7};
  return {8, 23};
}

/// Rounds to nearest even; none on overflow, or on underflow that loses bits.
std::optional<uint64_t> narrow(double value, FloatFormat format) {
  if (std::isinf(value)) return std::nullopt;
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const int exponent = std::max(value == 0 ? -bias : std::ilogb(value), 1 - bias);
  const double exact = std::ldexp(std::abs(value), format.fraction_bits - exponent);
  const auto significand = static_cast<uint64_t>(std::nearbyint(exact));
  if (significand >> format.fraction_bits == 0 && std::nearbyint(exact) != exact) return std::nullopt;
  // The significand's leading bit, or a carry out of it, adds to the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent + bias - 1) << format.fraction_bits) + significand;
  if (magnitude >> format.fraction_bits >= low_bits(format.exponent_bits)) return std::nullopt;
  return magnitude | uint64_t{std::signbit(value)} << (format.exponent_bits + format.fraction_bits);
}

/// Unlike the code generator, the assembler takes the float constants for every type. In an i16, it matches
/// all of a number's bits.
std::optional<Reg> constant_for_bits(uint64_t bits, const OperandInfo& kind, Target target) {
  if (kind.accepts == Accept::literal) return std::nullopt;
  if (kind.type == DataType::i16 || kind.type == DataType::packed_i16)
    return inline_constant(bits, DataType::i32, 1, target);
  // From gfx11 on, v_pk_fmac_f16 reads a constant in both halves.
  const bool is_doubled = kind.type == DataType::packed_f16 && !kind.accepts.has(Accept::inline_constant) &&
                          target.in_range(Generation::gfx11, Generation::gfx12);
  if (is_doubled && (bits >> 16 & 0xffff) == (bits & 0xffff)) return inline_constant(bits, DataType::f16, 1);
  if (kind.type == DataType::bf16 || kind.type == DataType::packed_bf16) {
    const uint64_t value = bits & low_bits(is_16_bit(kind.type) ? 16 : 32);
    for (Reg constant = kFirstFloatConstant; constant <= kInverseTwoPi; constant = constant + 1) {
      if (inline_constant_bits(constant, kind.type, 1) == value) return constant;
    }
  }
  return inline_constant(bits, kind.type, kind.dwords, target);
}

double read_float(Scanner& scanner) {
  Scanner magnitude = scanner;
  const double sign = magnitude.accept("-") ? -1 : 1;
  if (!magnitude.accept_word(kInfinityName)) return scanner.floating();
  scanner = magnitude;
  return sign * std::numeric_limits<double>::infinity();
}

double value_of(Reg float_constant) {
  return Scanner(kFloatNames[float_constant.code - kFirstFloatConstant.code]).floating();
}

Number parse_float(Scanner& scanner, const OperandInfo& kind, bool may_inline, Target target) {
  const Scanner before = scanner;
  const double value = read_float(scanner);
  // This name stands for the constant even in bf16, where it would round to another number.
  if (may_inline && !is_64_bit(kind) && kind.accepts != Accept::literal &&
      target.has(Feature::inverse_two_pi_constant) && value == value_of(kInverseTwoPi))
    return {kInverseTwoPi};
  const std::optional<uint64_t> bits =
      is_64_bit(kind) ? std::bit_cast<uint64_t>(value) : narrow(value, float_format(kind.type));
  // The assembler holds a bf16 to the range of an f16.
  if (bits && (kind.type != DataType::bf16 || narrow(value, float_format(DataType::f16)))) {
    const std::optional<Reg> constant = constant_for_bits(*bits, kind, target);
    if (may_inline && constant)
      return {
          .reg = *constant,
          .is_rounded = *constant >= kFirstFloatConstant && !is_64_bit(kind) && value != value_of(*constant)};
    const std::optional<uint32_t> literal = literal_for(*bits, kind.type, kind.dwords);
    if (literal && kind.type != DataType::i16 && is_64_bit(kind) == (kind.type == DataType::f64))
      return {kLiteral, *literal};
  }
  before.expected("a number that this operand can hold");
}

bool fits_either_way(int64_t value, unsigned width) {
  return fits_signed(value, width) || static_cast<uint64_t>(value) <= low_bits(width);
}

Number parse_integer(Scanner& scanner, const OperandInfo& kind, bool may_inline, Target target) {
  const Scanner before = scanner;
  const int64_t value = scanner.integer();
  const bool fits = fits_either_way(value, is_16_bit(kind.type) ? 16 : 32);
  const std::optional<Reg> constant = constant_for_bits(value, kind, target);
  if (may_inline && constant && (fits || is_64_bit(kind))) return {.reg = *constant, .integer = value};
  if (!fits) before.expected("a number that this operand can hold");
  // The sign of a negative number fills the literal's upper half, but for a 16-bit float that could be
  // inline.
  const bool is_cut = is_16_bit(kind.type) && kind.type != DataType::i16 && kind.accepts != Accept::literal;
  return {.reg = kLiteral,
          .literal = static_cast<uint32_t>(value & low_bits(is_cut ? 16 : 32)),
          .integer = value};
}

/// Whether the assembler takes an i16 for a float.
bool is_written_as_f16(Op op, Target target) {
  using enum Op;
  if (op == v_ldexp_f16) return target.in_range(Generation::gfx10, Generation::gfx12);
  if (op == v_cvt_pk_f32_fp8 || op == v_cvt_pk_f32_bf8) return target.generation() == Generation::gfx12;
  return (op == v_cmp_class_f16 || op == v_cmpx_class_f16) &&
         target.in_range(Generation::gfx11, Generation::gfx12);
}

}  // namespace

OperandInfo written_kind(Op op, unsigned use, Target target) {
  const InstInfo& row = info(op, target);
  OperandInfo kind = row.uses[use];
  if (row.traits.has(Trait::mixed_precision) ||
      (kind.type == DataType::i16 && is_written_as_f16(op, target))) {
    kind.type = DataType::f16;
  } else if (kind.type == DataType::f16 && (row.format == Format::sop1 || row.format == Format::sopc)) {
    kind.type = DataType::i32;
  }
  return kind;
}

Number parse_number(Scanner& scanner, Op op, unsigned use, Target target) {
  OperandInfo kind = written_kind(op, use, target);
  const bool is_marked = scanner.accept("lit(");
  const bool is_float = scanner.at_float();
  // v_fma_mix can read a whole literal, although the assembler cannot write one.
  if (!is_float && !fits_either_way(Scanner(scanner).integer(), 16) && is_16_bit(kind.type))
    kind = info(op, target).uses[use];
  Number number = (is_float ? parse_float : parse_integer)(scanner, kind, !is_marked, target);
  if (is_marked) scanner.expect(")");
  number.is_float = is_float;
  number.is_marked = is_marked;
  return number;
}

std::optional<Reg> constant_for_literal(uint32_t literal, const OperandInfo& kind, Target target) {
  if (is_16_bit(kind.type) && literal > UINT16_MAX && kind.type != DataType::i16) return std::nullopt;
  return constant_for_bits(kind.type == DataType::f64 ? uint64_t{literal} << 32 : literal, kind, target);
}

Number with_sign_modifiers(Number number, const Operand& use, const OperandInfo& kind, Target target) {
  const uint64_t sign = uint64_t{1} << (is_64_bit(kind) ? 63 : is_16_bit(kind.type) ? 15 : 31);
  uint64_t bits = number.reg == kLiteral ? uint64_t{number.literal} << (is_64_bit(kind) ? 32 : 0)
                                         : inline_constant_bits(number.reg, kind.type, kind.dwords);
  if (use.abs) bits &= ~sign;
  if (use.neg) bits ^= sign;
  if (const std::optional<Reg> constant = constant_for_bits(bits, kind, target)) return {*constant};
  const std::optional<uint32_t> literal = literal_for(bits, kind.type, kind.dwords);
  if (!literal) fail("neg and abs make {:#x} of a constant, which no literal can hold", bits);
  return {kLiteral, *literal};
}

}  // namespace lanewise::isa
