#pragma once

#include <span>

#include "codegen/select/named_registers.h"
#include "isa/statement.h"

namespace lanewise::codegen {

struct OpaqueStatement {
  std::string_view text;
  std::span<const isa::Issue> issues;
  std::span<const isa::Reg> outputs;  ///< With exec, if the statement is to hand that on as a value.
  /// For each instruction, whether lanes may be on in which other values live. Empty if there are no such
  /// lanes.
  std::span<const uint8_t> may_widen;
};

/// Appends the instruction of mir/assembly.h, and leaves the outputs in `registers`. If those hold a value
/// for exec, the statement starts with it.
/// Costs: O(instructions + the square of the registers that the text names).
void append_opaque_assembly(mir::Builder& builder, const OpaqueStatement& statement,
                            NamedRegisters& registers);

}  // namespace lanewise::codegen
