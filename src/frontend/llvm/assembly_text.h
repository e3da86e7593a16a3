#pragma once

// What the instructions of inline assembly do to the registers that they name.

#include <bitset>
#include <string_view>

#include "isa/statement.h"

namespace lanewise::frontend {

/// By `isa::Reg::code`.
using Registers = std::bitset<isa::Reg::kEnd>;

void add_registers(Registers& set, isa::Tuple tuple);

/// The numbered registers that an instruction names, although some of its operands may be missing yet.
Registers registers_named(std::string_view mnemonic, std::string_view operands);

struct AssemblyEffects {
  Registers needed;  ///< Read before they are written.
  /// They may be, or may keep their value in some lanes or on some path. They are often given nothing.
  Registers kept;
  Registers written;
  bool orders_memory = false;
  bool writes_exec = false;
  bool indexes = false;
  bool is_opaque = false;
};

/// Refuses what has no encoding, and calls and indirect jumps.
AssemblyEffects examine_assembly(std::string_view text, Target target);

}  // namespace lanewise::frontend
