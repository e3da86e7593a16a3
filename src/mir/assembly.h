#pragma once

// Inline assembly that branches or changes exec cannot have copies and spills inside it. So it is one `Inst`
// of `Pseudo::assembly` until codegen/lower/assembly.h puts the allocated registers in its text.
//
//   - Each operand stands for a tuple of the registers that the text names. `abs` marks those of AGPRs.
//   - A tuple that is read and written has both a use and a def. If they are neither tied nor fixed, it is
//     copied from one to the other first. No other use shares a register with a def.
//   - M0, SCC and exec are SGPR values outside the statement. It sets them from its uses, and its defs get
//     what it leaves. If exec has a def, the statement ends with the exec that it started with.
//   - If exec has a def or registers are `saved`, two lane masks follow the named defs as temporaries, and
//     then a whole-wave VGPR for each saved register.

#include <string>
#include <string_view>
#include <vector>

#include "isa/statement.h"
#include "mir/function.h"

namespace lanewise::mir {

struct OpaqueAssembly {
  std::vector<isa::Tuple> defs;
  std::vector<isa::Tuple> uses;
  /// Single vector registers that it may write in lanes that were off, where other values may live.
  std::vector<isa::Tuple> saved;
  std::string text;  ///< As isa/statement.h has it.

  bool restores_exec() const { return std::ranges::count(defs, isa::kExec, &isa::Tuple::reg) != 0; }
  bool has_temporaries() const { return restores_exec() || !saved.empty(); }
};

/// An entry of `Function::assemblies`: a line for each list, and then the text.
std::string write_assembly(const OpaqueAssembly& assembly);
OpaqueAssembly read_assembly(std::string_view entry);

/// What a use reads that is an inline constant or a literal. A literal that instructions widen to 64 bits in
/// different ways has no one value, and gives `off`.
Operand written_constant(const isa::Inst& inst, unsigned use, Target target);

/// `operand` with the source modifiers of `written`.
Operand with_modifiers(Operand operand, const isa::Operand& written);

/// Gives an instruction the modifiers and the form that assembly wrote.
void make_verbatim(Inst& inst, const isa::Inst& written);

}  // namespace lanewise::mir
