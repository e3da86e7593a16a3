#pragma once

// The opcode columns of the rows. Private to the isa library.

#include <optional>

#include "isa/table.h"
#include "target/extension.h"

namespace lanewise::isa {

struct Opcode {
  constexpr Opcode(int opcode = kAbsent, Extension needs = Extension::unconditional,
                   std::optional<Format> in = {})
      : number(static_cast<int16_t>(opcode)), extension(needs), format(in) {}

  int16_t number;
  Extension extension;
  std::optional<Format> format;  ///< If it is not the row's.
};

/// Before gfx942, a global or scratch load into LDS is the plain load with one more bit set. That bit counts
/// as this one of the opcode.
constexpr unsigned kLdsOpcodeBit = 0x80;

/// For a row of one processor: whether it is such a load, which assembly writes as the plain one with `lds`.
inline bool is_written_with_lds_modifier(const InstInfo& row) {
  return row.traits.has(Trait::writes_lds) && (row.opcode & kLdsOpcodeBit) != 0;
}

/// A column that a row leaves out means that the generation lacks the instruction.
struct Opcodes {
  Opcode gfx7, gfx8, gfx9;
  Opcode cdna;  ///< Replaces gfx9's on the processors that have its extension.
  Opcode gfx10, gfx11, gfx12;
};

/// Absent if the processor lacks the instruction.
Opcode opcode_on(Op op, const Processor& processor);

}  // namespace lanewise::isa
