#pragma once

#include <array>
#include <cstdint>

#include "isa/register.h"
#include "isa/table.h"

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

/// The fields of an instruction that are not operands. The code generator keeps one in each instruction.
struct Modifiers {
  /// A memory offset (the pair of a two-address LDS instruction as offset0 | offset1 << 8), the
  /// immediate of SOPP and SOPK (a branch's is signed, in dwords from the next instruction) or DPP's control.
  int32_t offset = 0;
  bool clamp : 1 = false;
  uint8_t omod : 2 = 0;
  bool glc : 1 = false;
  bool slc : 1 = false;
  bool dlc : 1 = false;
  bool offen : 1 = false;
  bool idxen : 1 = false;

  bool operator==(const Modifiers&) const = default;
};

/// Which of its encodings a vector ALU instruction is in.
enum class Form : uint8_t {
  native,  ///< The row's own format.
  vop3,    ///< The long form of a VOP1, VOP2 or VOPC instruction.
};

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

}  // namespace lanewise::isa
