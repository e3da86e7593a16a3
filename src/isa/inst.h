#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "isa/register.h"
#include "isa/table.h"
#include "target/model/cache_scope.h"

namespace lanewise::isa {

struct Operand {
  Reg reg;
  /// A 16-bit operand is the register's upper half. In packed maths: the low result reads the upper half.
  bool hi : 1 = false;
  bool neg : 1 = false;
  bool abs : 1 = false;
  /// Packed maths: the high result reads the upper half (op_sel_hi). In v_fma_mix: the operand is f16.
  bool hi_for_hi : 1 = false;
  bool neg_hi : 1 = false;

  bool operator==(const Operand&) const = default;
};

enum class ImageDim : uint8_t { d1, d2, d3, cube, d1_array, d2_array, d2_msaa, d2_msaa_array };

/// The part of a register that an SDWA operand is.
enum class Select : uint8_t { byte0, byte1, byte2, byte3, word0, word1, dword };

/// What an SDWA instruction writes to the rest of its result's register.
enum class Unused : uint8_t { pad, sext, preserve };

using model::CacheScope;

/// The fields of an instruction that are not operands. The code generator keeps one in each instruction.
struct Modifiers {
  /// A memory offset (the pair of a two-address LDS instruction as offset0 | offset1 << 8), the
  /// immediate of SOPP and SOPK (a branch's is signed, in dwords from the next instruction) or DPP's control.
  /// DPP8's control is eight lane numbers of three bits, lane 0's lowest.
  int32_t offset = 0;
  bool clamp : 1 = false;
  uint8_t omod : 2 = 0;
  bool glc : 1 = false;
  bool slc : 1 = false;
  bool dlc : 1 = false;
  bool offen : 1 = false;
  bool idxen : 1 = false;
  bool gds : 1 = false;
  bool tfe : 1 = false;
  bool bound_control : 1 = false;   ///< DPP16 and v_permlane16: a lane with no source reads 0.
  bool fetch_inactive : 1 = false;  ///< DPP and v_permlane16.
  bool unorm : 1 = false;
  bool a16 : 1 = false;
  bool d16 : 1 = false;
  bool lwe : 1 = false;
  uint8_t row_mask : 4 = 0xf;  ///< DPP16.
  uint8_t bank_mask : 4 = 0xf;
  uint8_t dmask : 4 = 0;
  ImageDim dim : 3 = ImageDim::d1;
  bool r128 : 1 = false;
  /// MTBUF, in the generation's own numbers. Up to gfx9: the data format | the number format << 4.
  uint8_t buffer_format = 0;

  bool addr64 : 1 = false;  ///< The vector address of a buffer instruction is 64 bits added to the base.
  bool lds : 1 = false;     ///< A buffer load goes to LDS at M0, and its def is `kOff`.
  bool scc : 1 = false;     ///< From gfx90a on. On gfx942, sc0, sc1 and nt are glc, scc and slc.
  /// Up to gfx9, the image is an array or a cube. There `dim` is not encoded, and only sizes the address.
  bool da : 1 = false;
  uint8_t op_sel : 4 = 0;  ///< As encoded, where the bits pick bytes or halves in a way of their own.
  uint8_t th : 3 = 0;      ///< gfx12's temporal hint. Like glc, an atomic's bit 0 follows from its def.
  CacheScope scope : 2 = CacheScope::cu;
  uint8_t cbsz : 3 = 0;  ///< MFMA. For f8f6f4, the format of A.
  uint8_t abid : 4 = 0;
  uint8_t blgp : 3 = 0;  ///< For f8f6f4, the format of B. For f64 from gfx942 on, negates A, B and the sum.
  bool src0_sext : 1 = false;  ///< SDWA, as are the five below.
  Select src0_sel : 3 = Select::dword;
  Select src1_sel : 3 = Select::dword;
  Unused dst_unused : 2 = Unused::pad;
  Select dst_sel : 3 = Select::dword;
  bool src1_sext : 1 = false;
  uint8_t byte_sel : 2 = 0;   ///< The byte that an 8-bit float is read from or written to.
  uint8_t index_key : 2 = 0;  ///< SWMMAC: the part of the register that holds the indices.

  uint16_t unused = 0;

  bool operator==(const Modifiers& other) const { return std::memcmp(this, &other, sizeof(Modifiers)) == 0; }
  bool has_only_offset() const;
};

inline bool Modifiers::has_only_offset() const {
  static constexpr Modifiers kPlain;
  const auto after_offset = [](const Modifiers& modifiers) { return &modifiers.offset + 1; };
  return std::memcmp(after_offset(*this), after_offset(kPlain), sizeof(Modifiers) - sizeof(offset)) == 0;
}

static_assert(sizeof(Modifiers) == 16 && std::has_unique_object_representations_v<Modifiers>);

/// Which of its encodings a vector ALU instruction is in.
enum class Form : uint8_t {
  native,  ///< The row's own format.
  vop3,    ///< The long form of a VOP1, VOP2 or VOPC instruction.
  dpp16,   ///< The row's own format, with the first use read from other lanes.
  dpp8,
  vop3_dpp16,  ///< The long form, likewise.
  vop3_dpp8,
  sdwa,  ///< The row's own format, on bytes or halves of its operands.
};

constexpr bool is_promoted(Form form) {
  return form == Form::vop3 || form == Form::vop3_dpp16 || form == Form::vop3_dpp8;
}
constexpr bool is_dpp16(Form form) { return form == Form::dpp16 || form == Form::vop3_dpp16; }
constexpr bool is_dpp8(Form form) { return form == Form::dpp8 || form == Form::vop3_dpp8; }
constexpr bool is_dpp(Form form) { return is_dpp16(form) || is_dpp8(form); }

/// One machine instruction with physical registers.
struct Inst {
  Op op = Op::s_nop;
  Form form = Form::native;
  std::array<Operand, kMaxDefs> defs{};
  std::array<Operand, kMaxUses> uses{};
  uint32_t literal = 0;  ///< What every `kLiteral` use reads.
  Modifiers modifiers;

  bool operator==(const Inst&) const = default;
};

/// The registers that an operand covers in this instruction; 0 if it is left out.
unsigned def_dwords(const Inst& inst, unsigned index, Target target);
unsigned use_dwords(const Inst& inst, unsigned index, Target target);

/// Whether any use is `kLiteral`.
bool has_literal(const Inst& inst);

/// Whether a load from memory puts its data in LDS.
inline bool loads_to_lds(Op op, const Modifiers& modifiers) {
  return modifiers.lds || info(op).traits.has(Trait::writes_lds);
}

/// The dwords of an image instruction's address, over all its address fields.
unsigned image_address_dwords(const Inst& inst);

}  // namespace lanewise::isa
