#pragma once

// Where each part of an instruction lies in its words. Private to the isa library.

#include <array>
#include <cstdint>
#include <vector>

#include "isa/rules.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

/// The parts of an encoding. The number at the end of a name is an operand's index.
enum class Field : uint8_t {
  opcode,
  def0,
  def1,
  use0,
  use1,
  use2,
  use3,
  use4,
  use5,
  use6,
  use7,
  def_hi,
  hi0,
  hi1,
  hi2,
  hi3,
  hi4,
  neg0,
  neg1,
  neg2,
  abs0,
  abs1,
  abs2,
  hi_for_hi0,
  hi_for_hi1,
  hi_for_hi2,
  hi_for_hi3,
  hi_for_hi4,
  neg_hi0,
  neg_hi1,
  neg_hi2,
  offset,
  clamp,
  omod,
  glc,
  slc,
  dlc,
  offen,
  idxen,
  gds,
  tfe,
  bound_control,
  fetch_inactive,
  unorm,
  a16,
  d16,
  lwe,
  r128,
  dmask,
  dim,
  buffer_format,
  row_mask,
  bank_mask,
  addr64,
  lds,
  scc,
  da,
  op_sel,
  th,
  scope,
  cbsz,
  abid,
  blgp,
  src0_sext,
  src1_sext,
  src0_sel,
  src1_sel,
  dst_sel,
  dst_unused,
  byte_sel,
  index_key,
  form_marker,  ///< The first source's usual place, in a DPP or SDWA form.
  scalar0,      ///< SDWA: the use is not a VGPR.
  scalar1,
  has_mask_def,  ///< SDWA: a compare's def is in its field, not VCC.
  agpr0,         ///< The use is an AGPR.
  agpr1,
  agpr_data,   ///< Every other operand that can be an AGPR is one.
  has_offset,  ///< A scalar load's offset field does not hold a register.
  has_offset_register,
  has_vector_address,
  separate_addresses,  ///< NSA.
  piece0,              ///< Further bits of a field that is in pieces.
  piece1,
  count,
};

constexpr Field operator+(Field first, unsigned index) {
  return static_cast<Field>(static_cast<unsigned>(first) + index);
}

/// A run of a field's bits, which never spans two words. One narrower than 9 bits holds a VGPR's number if
/// its operand accepts VGPRs, and otherwise a `Reg` code.
struct BitRun {
  uint32_t mask = 0;  ///< 0 if the encoding lacks the field.
  uint8_t word = 0;
  uint8_t rotation = 0;        ///< A value is rotated left by this much, and then masked.
  uint8_t width = 0;           ///< Of the whole field.
  Field next = Field::opcode;  ///< The next piece of a split field; `opcode` for none.
};

/// The longest instruction, before its literal.
using Words = std::array<uint32_t, 4>;

struct Layout {
  Words fixed{};  ///< The bits that are always set.
  /// The bits of the first word that tell the encoding; 0 if the processor has no such encoding.
  uint32_t mask = 0;
  uint8_t dwords = 0;  ///< Before any literal or further image addresses.
  std::array<BitRun, static_cast<size_t>(Field::count)> runs{};

  constexpr BitRun& operator[](Field field) { return runs[static_cast<size_t>(field)]; }
  constexpr BitRun operator[](Field field) const { return runs[static_cast<size_t>(field)]; }
  constexpr bool has(Field field) const { return (*this)[field].width != 0; }
};

/// A `Format`, in the same order, or a variation on one.
enum class Encoding : uint8_t {
  sop1,
  sop2,
  sopc,
  sopk,
  sopp,
  smem,
  vop1,
  vop2,
  vopc,
  vop3,
  vop3p,
  ds,
  flat,
  global,
  scratch,
  mubuf,
  mtbuf,
  mimg,
  vop3_carry,  ///< VOP3SD.
  vop3_lanes,  ///< v_permlane16.
  vop3_truth_table,
  vop3_raw_op_sel,
  vop3_from_byte,
  vop3_to_byte,
  vop3p_mixed,
  mfma,
  mfma_scaled,
  swmmac,
  ds_compare,
  image_sampled,
  dual_x,
  dual_y,
  count,
};
static_assert(static_cast<int>(Encoding::mimg) == static_cast<int>(Format::mimg));

using Layouts = std::array<Layout, static_cast<size_t>(Encoding::count)>;

/// One processor's encodings.
struct Codebook {
  Layouts plain;
  /// By `Encoding`, for those that have the form.
  std::vector<Layout> dpp16, dpp8, sdwa;
  /// What VOP3 adds to the opcodes of VOP1, VOP2 and VOPC.
  std::array<uint16_t, 3> promotion;
  /// From the code of a scalar `Reg` to the processor's, and back.
  std::array<uint8_t, 128> scalar_codes, scalar_regs;
  Reg no_scalar_address;  ///< The code that means none, in a global or scratch instruction.

  Layout& operator[](Encoding encoding) { return plain[static_cast<size_t>(encoding)]; }
  const Layout& operator[](Encoding encoding) const { return plain[static_cast<size_t>(encoding)]; }
  unsigned promotion_of(Format format) const {
    return promotion[static_cast<size_t>(format) - static_cast<size_t>(Format::vop1)];
  }
};

const Codebook& codebook(Target target);

// In the first source's field, these say that a DPP or SDWA word follows and holds that source.
constexpr unsigned kDpp8Marker = 233;
constexpr unsigned kDpp8FetchInactiveMarker = 234;
constexpr unsigned kSdwaMarker = 249;
constexpr unsigned kDpp16Marker = 250;

/// Whether this is the 32-bit encoding of a vector instruction, where VCC is implied and the top bit of a
/// 16-bit operand's VGPR number selects its half.
inline bool is_short(const InstInfo& row, Form form) {
  return is_short_vector(row.format) && !is_promoted(form);
}
constexpr unsigned kShortHalfBit = 128;

Encoding encoding_of(const InstInfo& row, Form form);

/// If the row lacks the form, the result is some layout, against which the instruction is then refused.
const Layout& layout_of(const Codebook& book, const InstInfo& row, Form form);

inline bool is_mfma(const InstInfo& row) {
  return row.unit == Unit::matrix && row.defs[0].accepts.has(Accept::agpr);
}

/// The bit that tells an AGPR from a VGPR in this operand.
inline Field agpr_field(const InstInfo& row, Field operand) {
  if (row.unit != Unit::matrix) return Field::agpr_data;
  return operand == Field::use0 ? Field::agpr0 : operand == Field::use1 ? Field::agpr1 : Field::agpr_data;
}

/// In SDWA these have no `dst_sel`.
constexpr bool reads_8_bit_float(Op op) {
  return op == Op::v_cvt_f32_fp8 || op == Op::v_cvt_f32_bf8 || op == Op::v_cvt_pk_f32_fp8 ||
         op == Op::v_cvt_pk_f32_bf8;
}

/// Whether an atomic's modifiers say that it has a result.
inline bool says_result(const Modifiers& modifiers) { return modifiers.glc || (modifiers.th & 1) != 0; }

/// The instruction with what its operands imply spelt out: the bit for an atomic's result, and on gfx12 a
/// field for each part of an image's address.
Inst spelt_out(Inst inst, Target target);

/// A use's field. A constant that must be a literal has none, and takes none from the uses after it.
inline Field field_of_use(const InstInfo& row, unsigned use) {
  return Field::use0 + (use - (use == 2 && row.uses[1].accepts == Accept::literal));
}

constexpr bool is_float(DataType type) {
  return type == DataType::f16 || type == DataType::f32 || type == DataType::f64 ||
         type == DataType::packed_f16;
}

constexpr bool is_read_only_register(Reg reg) {
  return (reg >= kSharedBase && reg <= kPrivateLimit) || reg == kScc;
}

/// Whether an image instruction goes through the sampler, which on gfx12 has an encoding of its own.
inline bool is_sampled(const InstInfo& row) {
  return row.uses[1].accepts != Accept::off || row.traits.has(Trait::gathers);
}

inline bool has_signed_immediate(const InstInfo& row, Target target) {
  if (row.format == Format::smem) return target.in_range(Generation::gfx9, Generation::gfx12);
  if (row.format == Format::flat) return target.generation() == Generation::gfx12;
  return row.immediate == Immediate::branch || row.immediate == Immediate::signed_hex ||
         row.immediate == Immediate::signed_number || row.format == Format::global ||
         row.format == Format::scratch;
}

/// Replaces each modifier that is 0 by default, bar the offset, with `visit(field, value)`.
template <typename Visit>
void update_modifiers(Modifiers& modifiers, Visit visit) {
#define LW_UPDATE(name) \
  modifiers.name =      \
      static_cast<decltype(modifiers.name)>(visit(Field::name, static_cast<unsigned>(modifiers.name)))
  LW_UPDATE(clamp);
  LW_UPDATE(omod);
  LW_UPDATE(glc);
  LW_UPDATE(slc);
  LW_UPDATE(dlc);
  LW_UPDATE(offen);
  LW_UPDATE(idxen);
  LW_UPDATE(gds);
  LW_UPDATE(tfe);
  LW_UPDATE(bound_control);
  LW_UPDATE(fetch_inactive);
  LW_UPDATE(unorm);
  LW_UPDATE(a16);
  LW_UPDATE(d16);
  LW_UPDATE(lwe);
  LW_UPDATE(r128);
  LW_UPDATE(dmask);
  LW_UPDATE(dim);
  LW_UPDATE(buffer_format);
  LW_UPDATE(addr64);
  LW_UPDATE(lds);
  LW_UPDATE(scc);
  LW_UPDATE(da);
  LW_UPDATE(op_sel);
  LW_UPDATE(th);
  LW_UPDATE(scope);
  LW_UPDATE(cbsz);
  LW_UPDATE(abid);
  LW_UPDATE(blgp);
  LW_UPDATE(src0_sext);
  LW_UPDATE(src1_sext);
  LW_UPDATE(dst_unused);
  LW_UPDATE(byte_sel);
  LW_UPDATE(index_key);
#undef LW_UPDATE
}

/// Calls `visit(field, value)` for each of those modifiers that is not 0.
template <typename Visit>
void for_each_modifier(Modifiers modifiers, Visit visit) {
  if (modifiers.has_only_offset()) return;
  update_modifiers(modifiers, [&](Field field, unsigned value) {
    if (value != 0) visit(field, value);
    return value;
  });
}

inline unsigned modifier_value(const Modifiers& modifiers, Field wanted) {
  unsigned found = 0;
  for_each_modifier(modifiers, [&](Field field, unsigned value) { found = field == wanted ? value : found; });
  return found;
}

inline bool has_modifiers(const Operand& operand) {
  return operand.hi || operand.neg || operand.abs || operand.hi_for_hi || operand.neg_hi;
}

}  // namespace lanewise::isa
