#pragma once

#include "codegen/select/named_registers.h"
#include "isa/codec.h"

namespace lanewise::codegen {

/// Appends inline assembly as ordinary instructions, with a new value for each register that it writes.
/// Needs: instructions that the front end has accepted, and that are not opaque.
/// Costs: O(instructions x registers that the text names).
void append_assembly(mir::Builder& builder, std::span<const isa::Issue> issues, bool saves_scc,
                     NamedRegisters& registers);

/// Whether the first def may share no register with a use.
bool writes_early(isa::Op op);

/// Which use of a matrix product is its sum.
inline unsigned sum_of(const isa::InstInfo& row) {
  return row.traits.has(isa::Trait::last_use_is_def) ? 3 : 2;
}

/// That use, in registers that hold nothing of the others, so that the result can take its place.
mir::Operand tied_sum(mir::Builder& builder, std::span<const mir::Operand> uses, unsigned index);

/// An exchange has two results in place and only the first can be tied, so this fixes the second and the use
/// that it replaces to one register. The allocator is free to choose another for both.
void tie_exchange(mir::Builder& builder, mir::Operand& first_use, mir::Operand& second_def);

}  // namespace lanewise::codegen
