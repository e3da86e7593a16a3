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

/// An instruction's comma-separated parts, in written order: defs, uses and `Field::offset`.
class WrittenOperands {
 public:
  explicit WrittenOperands(const InstInfo& row);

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

struct RegisterFile {
  std::string_view prefix;
  Reg first;
  uint16_t size;
};

inline constexpr std::array kRegisterFiles{
    RegisterFile{"s", sgpr(0), 106},
    RegisterFile{"v", vgpr(0), 256},
    RegisterFile{"a", agpr(0), 256},
    RegisterFile{"ttmp", kFirstTrapRegister, 16},
};

inline constexpr std::array<std::string_view, kFloatConstantCount> kFloatNames{
    "0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
constexpr std::string_view kDoubleInverseTwoPi = "0.15915494309189532";

struct NamedModifier {
  std::string_view name;
  Field field;
};

/// The modifiers that are one word, in written order.
inline constexpr std::array kFlagNames{
    NamedModifier{"idxen", Field::idxen}, NamedModifier{"offen", Field::offen},
    NamedModifier{"unorm", Field::unorm}, NamedModifier{"gds", Field::gds},
    NamedModifier{"glc", Field::glc},     NamedModifier{"slc", Field::slc},
    NamedModifier{"dlc", Field::dlc},     NamedModifier{"r128", Field::r128},
    NamedModifier{"a16", Field::a16},     NamedModifier{"tfe", Field::tfe},
    NamedModifier{"lwe", Field::lwe},     NamedModifier{"d16", Field::d16},
    NamedModifier{"clamp", Field::clamp},
};

inline constexpr std::array<std::string_view, 4> kOutputModifierNames{"", "mul:2", "mul:4", "div:2"};

constexpr std::string_view kDimPrefix = "SQ_RSRC_IMG_";
inline constexpr std::array<std::string_view, 8> kDimNames{
    "1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};

constexpr unsigned kDefaultBufferFormat = 1;
constexpr unsigned kNamedBufferFormats = 64;

/// BUF_FMT_32_FLOAT and the like, for a format below `kNamedBufferFormats`.
std::string buffer_format_name(unsigned format);

/// Whether a VGPR in this operand is written with .l or .h. Packed maths uses op_sel.
inline bool is_written_as_half(const InstInfo& row, const OperandInfo& operand) {
  return operand.halves && row.format != Format::vop3p;
}

/// What op_sel_hi is when it is not written.
inline bool default_hi_for_hi(const InstInfo& row) { return !row.traits.has(Trait::mixed_precision); }

}  // namespace lanewise::isa
