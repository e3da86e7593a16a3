#include "isa/constants.h"

#include <array>

#include "support/bits.h"

namespace lanewise::isa {
namespace {

constexpr Reg kZero{128};
constexpr Reg kLargestInteger{192};

using FloatConstants = std::array<uint64_t, kFloatConstantCount>;

constexpr FloatConstants kHalves{0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr FloatConstants kBfloats{0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22};
constexpr FloatConstants kSingles{0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                  0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr FloatConstants kDoubles{0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                                  0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                                  0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

/// A constant in a wider operand, such as a matrix, fills each element.
unsigned width_of(DataType type, unsigned dwords) {
  switch (type) {
    case DataType::i16:
    case DataType::f16:
    case DataType::bf16: return 16;
    case DataType::i64:
    case DataType::f64: return 64;
    case DataType::bits:
    case DataType::lane_mask: return dwords == 2 ? 64 : 32;
    default: return 32;
  }
}

const FloatConstants& float_constants(DataType type, unsigned width) {
  if (type == DataType::f16 || type == DataType::packed_f16) return kHalves;
  if (type == DataType::bf16 || type == DataType::packed_bf16) return kBfloats;
  return width == 64 ? kDoubles : kSingles;
}

/// What these types read from a float constant varies with the generation and the instruction.
bool takes_only_integers(DataType type) {
  return type == DataType::i16 || type == DataType::packed_i16 || type == DataType::bf16 ||
         type == DataType::packed_bf16;
}

}  // namespace

std::optional<Reg> inline_constant(uint64_t bits, DataType type, unsigned dwords) {
  const unsigned width = width_of(type, dwords);
  const int64_t value = sign_extend(bits, width);
  if (value >= 0 && value <= 64) return kZero + value;
  if (value >= -16 && value < 0) return kLargestInteger + -value;
  if (takes_only_integers(type)) return std::nullopt;
  const FloatConstants& constants = float_constants(type, width);
  for (unsigned index = 0; index < kFloatConstantCount; ++index) {
    if (constants[index] == (bits & low_bits(width))) return kFirstFloatConstant + index;
  }
  return std::nullopt;
}

std::optional<Reg> inline_constant(uint64_t bits, DataType type, unsigned dwords, Target target) {
  const std::optional<Reg> constant = inline_constant(bits, type, dwords);
  return constant == kInverseTwoPi && !target.has(Feature::inverse_two_pi_constant) ? std::nullopt : constant;
}

std::optional<uint32_t> literal_for(uint64_t bits, DataType type, unsigned dwords) {
  const unsigned width = width_of(type, dwords);
  if (width < 64) return bits & low_bits(width);
  if (type == DataType::f64) {
    if ((bits & low_bits(32)) != 0) return std::nullopt;
    return bits >> 32;
  }
  // Some instructions extend a literal with zeros and others with its sign.
  if (bits > low_bits(31)) return std::nullopt;
  return bits;
}

uint64_t inline_constant_bits(Reg constant, DataType type, unsigned dwords) {
  const unsigned width = width_of(type, dwords);
  if (constant >= kFirstFloatConstant) {
    return float_constants(type, width)[constant.code - kFirstFloatConstant.code] & low_bits(width);
  }
  const int64_t value =
      constant <= kLargestInteger ? constant.code - kZero.code : kLargestInteger.code - constant.code;
  return static_cast<uint64_t>(value) & low_bits(width);
}

}  // namespace lanewise::isa
