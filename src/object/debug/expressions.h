#pragma once

// DWARF's expressions, with the registers and address spaces of AMDGPUUsage and the operations of LLVM's
// "DWARF Extensions For Heterogeneous Debugging".

#include <bit>

#include "object/debug/sections.h"
#include "target/model/calling_convention.h"

namespace lanewise::object {

inline constexpr isa::Reg kStackPointer = isa::sgpr(model::kStackPointerSgpr);

enum class DwarfSpace : uint8_t {
  local = 3,
  lane = 5,  ///< Scratch as one lane sees it.
  wave,      ///< Scratch as it lies in memory: a dword of each lane in turn.
};

/// Of an SGPR, a VGPR or an AGPR.
inline unsigned dwarf_register(isa::Reg reg, Target target) {
  if (reg.is_scalar()) return reg.code < 64 ? 32 + reg.code : 1088 + (reg.code - 64);
  const unsigned first_vgpr = target.wave_size == 32 ? 1536 : 2560;
  return reg.is_vgpr() ? first_vgpr + (reg.code - isa::Reg::kFirstVgpr)
                       : first_vgpr + 512 + (reg.code - isa::Reg::kFirstAgpr);
}

class Expression : public DebugBytes {
 public:
  enum Operation : uint8_t {
    kAddress = 0x03,
    kConstant = 0x10,
    kSignedConstant,
    kAnd = 0x1a,
    kPlusConstant = 0x23,
    kShiftLeft,
    kShiftRight,
    kZero = 0x30,
    kRegister = 0x90,
    kFromFrameBase,
    kFromRegister,
    kPiece,
    kLoad,
    kLlvmExtension = 0xe9,
  };
  enum Extension : uint8_t { kFormAddress = 0x02, kOffset = 0x05 };

  void constant(uint64_t value) { value < 32 ? byte(kZero + value) : operation(kConstant, value); }
  void add(uint64_t value) {
    if (value != 0) operation(kPlusConstant, value);
  }
  void shift(Operation direction, unsigned factor) {
    if (factor == 1) return;
    constant(std::countr_zero(factor));
    byte(direction);
  }

  /// Makes the number on the stack a location in memory.
  void in_space(DwarfSpace space) {
    constant(static_cast<unsigned>(space));
    operation(kLlvmExtension, kFormAddress);
  }

  /// The stack pointer on entry, by its rule.
  void entry_stack_pointer(const UnwindRule& rule, Target target) {
    operation(kFromRegister, dwarf_register(rule.holder, target));
    signed_number(-int64_t{rule.bytes});
  }
};

/// The rule of a register that holds its own value.
inline UnwindRule unchanged(isa::Reg reg) {
  return {.reg = reg, .kind = UnwindRule::Kind::in_register, .holder = reg};
}

}  // namespace lanewise::object
