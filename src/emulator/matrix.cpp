// Dot products and WMMA. AMD does not say how their sums round inside; here they are rounded once.

#include "emulator/bit_functions.h"
#include "emulator/lanes.h"
#include "emulator/semantics.h"

namespace lanewise::emulator {
namespace {

double dot(HalfPair a, HalfPair b) {
  return half_to_double(a.bits) * half_to_double(b.bits) +
         half_to_double(a.bits >> 16) * half_to_double(b.bits >> 16);
}

double dot(BfloatPair a, BfloatPair b) {
  const auto product = [](u16 x, u16 y) { return double{bfloat_to_float(x)} * bfloat_to_float(y); };
  return product(a.bits, b.bits) + product(a.bits >> 16, b.bits >> 16);
}

i64 element(u32 bits, unsigned offset, unsigned width, bool is_signed) {
  return is_signed ? i64{bit_field<i32>(bits, offset, width)} : bit_field(bits, offset, width);
}

i64 dot(const Lane& lane, u32 a, u32 b, unsigned width) {
  i64 sum = 0;
  for (unsigned offset = 0; offset < 32; offset += width) {
    sum += element(a, offset, width, (lane.selector & 1) != 0) *
           element(b, offset, width, (lane.selector & 2) != 0);
  }
  return sum;
}

// clang-format off
constexpr std::array kDotRows{
    lane_row("v_dot2_f32_f16", [](HalfPair a, HalfPair b, float c) -> float { return dot(a, b) + c; }),
    lane_row("v_dot2acc_f32_f16", [](HalfPair a, HalfPair b, float c) -> float { return dot(a, b) + c; },
             Quirk::accumulates),
    lane_row("v_dot2_f16_f16", [](HalfPair a, HalfPair b, Half c) { return Half{dot(a, b) + c.value}; }),
    lane_row("v_dot2_f32_bf16", [](BfloatPair a, BfloatPair b, float c) -> float { return dot(a, b) + c; }),
    lane_row("v_dot2_bf16_bf16",
             [](BfloatPair a, BfloatPair b, Bfloat c) { return float_to_bfloat(dot(a, b) + bfloat_to_float(c.bits)); }),
    lane_row("v_dot4_u32_u8", [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(dot(lane, a, b, 8) + c); }),
    lane_row("v_dot8_u32_u4", [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(dot(lane, a, b, 4) + c); }),
    lane_row("v_dot4_i32_iu8", [](Lane& lane, u32 a, u32 b, i32 c) { return lane.fit<i32>(dot(lane, a, b, 8) + c); },
             Quirk::neg_means_signed),
    lane_row("v_dot8_i32_iu4", [](Lane& lane, u32 a, u32 b, i32 c) { return lane.fit<i32>(dot(lane, a, b, 4) + c); },
             Quirk::neg_means_signed),
};
// clang-format on

constexpr unsigned kSide = 16;

/// Doubles hold the integer elements and their sums exactly.
struct MatrixRow {
  std::string_view name;
  Type factor;
  unsigned factor_width;
  Type sum;
};

constexpr auto kMatrixRows = std::to_array<MatrixRow>({
    {"v_wmma_f32_16x16x16_f16", Type::f16, 16, Type::f32},
    {"v_wmma_f32_16x16x16_bf16", Type::bf16, 16, Type::f32},
    {"v_wmma_f16_16x16x16_f16", Type::f16, 16, Type::f16},
    {"v_wmma_bf16_16x16x16_bf16", Type::bf16, 16, Type::bf16},
    {"v_wmma_i32_16x16x16_iu8", Type::b32, 8, Type::b32},
    {"v_wmma_i32_16x16x16_iu4", Type::b32, 4, Type::b32},
});

double value_of(u32 bits, Type type) {
  switch (type) {
    case Type::f16: return half_to_double(bits);
    case Type::bf16: return bfloat_to_float(bits);
    case Type::f32: return from_bits<float>(bits);
    default: return static_cast<i32>(bits);
  }
}

u32 bits_of(double value, Type type, bool clamp) {
  switch (type) {
    case Type::f16: return double_to_half(value);
    case Type::bf16: return float_to_bfloat(static_cast<float>(value));
    case Type::f32: return to_bits(static_cast<float>(value));
    default: return Lane{.clamp = clamp}.fit<i32>(static_cast<i64>(value));
  }
}

using Vectors = std::array<std::array<double, kSide>, kMaxLanes>;

/// Each lane holds a whole row of A or column of B; every group of 16 lanes has its own copy.
Vectors read_factor(const Wave& wave, const isa::Operand& operand, const MatrixRow& row) {
  Vectors vectors{};
  for (unsigned k = 0; k < kSide; ++k) {
    const unsigned bit = k * row.factor_width;
    const u32* values = wave.read_vgpr(operand.reg + bit / 32);
    const bool integer = row.factor == Type::b32, negated = k % 2 == 0 ? operand.neg : operand.neg_hi;
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      const double value =
          value_of(element(values[lane], bit % 32, row.factor_width, integer && operand.neg), row.factor);
      vectors[lane][k] = negated && !integer ? -value : value;
    }
  }
  return vectors;
}

/// A lane holds one column of C and D, whose rows are dealt out in turn to the groups of 16 lanes.
/// Every lane takes part, whatever exec holds.
void multiply_matrices(Wave& wave, const isa::Inst& inst, const MatrixRow& row) {
  const Vectors a = read_factor(wave, inst.uses[0], row), b = read_factor(wave, inst.uses[1], row);
  const isa::Operand& c = inst.uses[2];
  const unsigned groups = wave.size / kSide, shift = width_of(row.sum) == 16 && c.hi ? 16 : 0;
  Vectors d{};
  for (unsigned n = 0; n < kSide / groups; ++n) {
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      const u32 bits =
          c.reg.is_vgpr() ? wave.read_vgpr(c.reg + n)[lane] >> shift : wave.read_scalar(c.reg, row.sum);
      double sum = c.neg_hi ? std::abs(value_of(bits, row.sum)) : value_of(bits, row.sum);
      if (c.neg) sum = -sum;
      const unsigned group = lane / kSide;
      for (unsigned k = 0; k < kSide; ++k) sum += a[group * kSide + n * groups + group][k] * b[lane][k];
      d[lane][n] = sum;
    }
  }
  const auto written = static_cast<u32>(low_bits(width_of(row.sum)) << shift);
  for (unsigned n = 0; n < kSide / groups; ++n) {
    u32* values = wave.write_vgpr(inst.defs[0].reg + n);
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      values[lane] = (values[lane] & ~written) | bits_of(d[lane][n], row.sum, inst.modifiers.clamp) << shift;
    }
  }
}

}  // namespace

std::optional<LaneRow> find_dot_row(std::string_view name) { return copy_of(find_row(kDotRows, name)); }

Action bind_matrix(const isa::Inst& inst, std::string_view name) {
  const MatrixRow* row = find_row(kMatrixRows, name);
  if (row == nullptr) return {};
  return [row, inst](Wave& wave) { multiply_matrices(wave, inst, *row); };
}

}  // namespace lanewise::emulator
