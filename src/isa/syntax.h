#pragma once

// What the printer and the parser share. Private to the isa library.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "isa/constants.h"
#include "isa/layout.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

/// An instruction's comma-separated parts, in written order: defs, uses and `Field::offset`.
class WrittenOperands {
 public:
  WrittenOperands(const InstInfo& row, Target target);

  std::span<const Field> fields() const { return {fields_.data(), count_}; }

 private:
  void add(Field field) { fields_[count_++] = field; }
  void add_use(const InstInfo& row, unsigned index);

  std::array<Field, kMaxDefs + kMaxUses> fields_{};
  size_t count_ = 0;
};

constexpr bool is_def(Field field) { return field == Field::def0 || field == Field::def1; }
constexpr bool is_use(Field field) { return field >= Field::use0 && field <= Field::use7; }
constexpr unsigned operand_index(Field field) {
  return static_cast<unsigned>(field) - static_cast<unsigned>(is_def(field) ? Field::def0 : Field::use0);
}

/// The field as an error message names it.
std::string describe(Field field);

struct NamedRegister {
  std::string_view name;
  Reg reg;
  uint8_t dwords;  ///< 0 for any.
};

inline constexpr std::array kNamedRegisters{
    NamedRegister{"vcc", kVcc, 2},
    NamedRegister{"vcc_lo", kVcc, 1},
    NamedRegister{"vcc_hi", kVccHi, 1},
    NamedRegister{"exec", kExec, 2},
    NamedRegister{"exec_lo", kExec, 1},
    NamedRegister{"exec_hi", kExecHi, 1},
    NamedRegister{"m0", kM0, 1},
    NamedRegister{"null", kNull, 0},
    NamedRegister{"off", kOff, 0},
    NamedRegister{"src_shared_base", kSharedBase, 0},
    NamedRegister{"src_shared_limit", kSharedLimit, 0},
    NamedRegister{"src_private_base", kPrivateBase, 0},
    NamedRegister{"src_private_limit", kPrivateLimit, 0},
    NamedRegister{"src_scc", kScc, 0},
};

/// Up to gfx9.
inline constexpr std::array kNamesPastTheSgprs{
    NamedRegister{"flat_scratch", kFlatScratch, 2},      NamedRegister{"flat_scratch_lo", kFlatScratch, 1},
    NamedRegister{"flat_scratch_hi", kFlatScratchHi, 1}, NamedRegister{"xnack_mask", kXnackMask, 2},
    NamedRegister{"xnack_mask_lo", kXnackMask, 1},       NamedRegister{"xnack_mask_hi", kXnackMask + 1, 1},
};

struct RegisterFile {
  std::string_view prefix;
  Reg first;
  uint16_t size;
};

inline constexpr std::array kRegisterFiles{
    RegisterFile{"s", sgpr(0), model::kMaxSgprs},
    RegisterFile{"v", vgpr(0), model::kMaxVgprs},
    RegisterFile{"a", agpr(0), model::kMaxAgprs},
    RegisterFile{"ttmp", kFirstTrapRegister, 16},
};

inline constexpr std::array<std::string_view, kFloatConstantCount> kFloatNames{
    "0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
constexpr std::string_view kDoubleInverseTwoPi = "0.15915494309189532";

struct NamedModifier {
  std::string_view name;
  Field field;
};

/// The modifiers that are one word, in written order: those before the offset, those for the caches, and the
/// rest.
inline constexpr std::array kAddressFlags{NamedModifier{"idxen", Field::idxen},
                                          NamedModifier{"offen", Field::offen},
                                          NamedModifier{"addr64", Field::addr64}};
std::span<const NamedModifier> cache_flags(const InstInfo& row, Target target);
inline constexpr std::array kLastFlags{
    NamedModifier{"r128", Field::r128}, NamedModifier{"a16", Field::a16},    NamedModifier{"lds", Field::lds},
    NamedModifier{"tfe", Field::tfe},   NamedModifier{"lwe", Field::lwe},    NamedModifier{"da", Field::da},
    NamedModifier{"d16", Field::d16},   NamedModifier{"clamp", Field::clamp}};

/// The modifiers that are written `name:number` unless they are 0.
inline constexpr std::array kNumberedModifiers{
    NamedModifier{"cbsz", Field::cbsz}, NamedModifier{"abid", Field::abid},
    NamedModifier{"blgp", Field::blgp}, NamedModifier{"byte_sel", Field::byte_sel},
    NamedModifier{"index_key", Field::index_key}};

inline constexpr std::array<std::string_view, 7> kSelectNames{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                                              "WORD_0", "WORD_1", "DWORD"};
inline constexpr std::array<std::string_view, 3> kUnusedNames{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
inline constexpr std::array<std::string_view, 4> kScopeNames{"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV",
                                                             "SCOPE_SYS"};

/// TH_LOAD_NT and the like. Empty for a hint that has no name.
std::string hint_name(const InstInfo& row, unsigned hint, CacheScope scope);

/// The name that this processor gives a run of DPP controls.
std::string_view dpp_name(const DppControls& run, Target target);

/// How many entries the written op_sel has, for a row with `Trait::raw_op_sel`. The last entry is always bit
/// 3.
unsigned raw_op_sel_entries(const InstInfo& row);

/// Whether an MFMA's blgp is written as the list `neg`.
bool writes_blgp_as_neg(Op op, Target target);

inline constexpr std::array<std::string_view, 4> kOutputModifierNames{"", "mul:2", "mul:4", "div:2"};

constexpr std::string_view kDimPrefix = "SQ_RSRC_IMG_";
inline constexpr std::array<std::string_view, 8> kDimNames{
    "1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};

constexpr unsigned kDefaultBufferFormat = 1;
constexpr unsigned kBufferFormats = 128;

/// What stands in the brackets after `format:`, such as BUF_FMT_32_FLOAT. Empty if the format has no name.
std::string buffer_format_name(unsigned format, Generation generation);

/// Whether a VGPR in this operand is written with .l or .h. Packed maths, and all before gfx11, use op_sel.
inline bool is_written_as_half(const InstInfo& row, const OperandInfo& operand, Target target) {
  return operand.halves && row.format != Format::vop3p && target.has(Feature::register_halves);
}

/// Whether negation is written with neg_lo and neg_hi.
inline bool has_neg_lists(const InstInfo& row) {
  return row.format == Format::vop3p && !row.traits.has(Trait::mixed_precision) && !is_mfma(row);
}

/// The use of a scaled MFMA that op_sel's first entry is for.
constexpr unsigned kFirstScale = 3;

/// The bytes in which a scalar load's written offset counts.
inline int scalar_offset_unit(Target target) { return target.generation() == Generation::gfx7 ? 4 : 1; }

/// What op_sel_hi is when it is not written.
inline bool default_hi_for_hi(const InstInfo& row) {
  return !row.traits.has(Trait::mixed_precision) && !is_mfma(row);
}

}  // namespace lanewise::isa
