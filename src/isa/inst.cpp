#include "isa/inst.h"

#include <bit>

#include "isa/matrix.h"
#include "support/bits.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

/// Of a WMMA's 16 by 16 result.
constexpr unsigned kMatrixElements = 256;

struct DimInfo {
  uint8_t coordinates;
  uint8_t axes;  ///< Those that have gradients.
};

/// By `ImageDim`.
constexpr std::array<DimInfo, 8> kDims{{{1, 1}, {2, 2}, {3, 3}, {3, 2}, {2, 1}, {3, 2}, {3, 2}, {4, 2}}};

unsigned texel_dwords(const Inst& inst, Target target) {
  const Modifiers& modifiers = inst.modifiers;
  unsigned channels = std::popcount(unsigned{modifiers.dmask});
  if (channels == 0) channels = 1;
  if (info(inst.op, target).traits.has(Trait::gathers)) channels = 4;
  // gfx8 gives each 16-bit channel a register of its own.
  return modifiers.d16 && target.generation() != Generation::gfx8 ? divide_up(channels, 2) : channels;
}

unsigned image_use_dwords(const Inst& inst, unsigned index, Target target) {
  if (index < kFirstImageAddress) return texel_dwords(inst, target);
  if (index + 1 < kMaxUses && !inst.uses[index + 1].reg.is_off()) return 1;
  const unsigned total = image_address_dwords(inst);
  const unsigned before = index - kFirstImageAddress;
  return total > before ? total - before : 1;
}

unsigned matrix_use_dwords(const Inst& inst, unsigned index, Target target) {
  const MatrixShape shape = matrix_shape(inst.op, inst.modifiers);
  // A lane holds 32 elements of an f8f6f4 factor.
  return shape.chooses_formats ? bits_of(index == 0 ? shape.a : shape.b) : kMatrixElements / target.wave_size;
}

}  // namespace

bool has_literal(const Inst& inst) {
  const unsigned count = info(inst.op).use_count;
  for (unsigned index = 0; index < count; ++index) {
    if (inst.uses[index].reg == kLiteral) return true;
  }
  return false;
}

unsigned image_address_dwords(const Inst& inst) {
  using enum AddressPart;
  const AddressParts parts = info(inst.op).address_parts;
  const DimInfo dim = kDims[static_cast<size_t>(inst.modifiers.dim)];
  unsigned dwords = parts.has(offset) + parts.has(bias) + parts.has(compare);
  if (parts.has(gradients)) dwords += 2 * (parts.has(half_gradients) ? divide_up(dim.axes, 2) : dim.axes);
  const unsigned body = (parts.has(coordinates) ? dim.coordinates : 0) + parts.has(level);
  return dwords + (inst.modifiers.a16 ? divide_up(body, 2) : body);
}

unsigned def_dwords(const Inst& inst, unsigned index, Target target) {
  const InstInfo& row = info(inst.op, target);
  if (index >= row.def_count || inst.defs[index].reg.is_off()) return 0;
  const OperandInfo& operand = row.defs[index];
  // A fetch that reports failure writes one more register.
  const bool status = inst.modifiers.tfe;
  if (operand.dwords != 0) return operand.dwords + status;
  if (operand.type == DataType::lane_mask) return target.lane_mask_dwords();
  if (row.format == Format::mimg) return texel_dwords(inst, target) + status;
  return kMatrixElements / target.wave_size;
}

unsigned use_dwords(const Inst& inst, unsigned index, Target target) {
  const InstInfo& row = info(inst.op, target);
  if (index >= row.use_count || inst.uses[index].reg.is_off()) return 0;
  const OperandInfo& operand = row.uses[index];
  if (operand.dwords != 0) return operand.dwords;
  if (operand.type == DataType::lane_mask) return target.lane_mask_dwords();
  switch (row.format) {
    case Format::global: return inst.uses[1].reg.is_off() ? 2 : 1;
    case Format::mubuf:
    case Format::mtbuf: return inst.modifiers.addr64 ? 2 : inst.modifiers.offen + inst.modifiers.idxen;
    case Format::mimg: return image_use_dwords(inst, index, target);
    case Format::vop3p: return matrix_use_dwords(inst, index, target);
    default: return 0;
  }
}

}  // namespace lanewise::isa
