#pragma once

#include "ir/module.h"
#include "mir/builder.h"

namespace lanewise::codegen {

/// Appends inline assembly as ordinary instructions, with a new value for each register that it writes.
/// `inputs` and `outputs` are single registers.
/// Needs: text that the front end has accepted.
void append_assembly(mir::Builder& builder, const ir::Assembly& assembly,
                     std::span<const mir::Operand> inputs, std::span<mir::Operand> outputs);

/// Whether the first def may share no register with a use.
bool writes_early(isa::Op op);

/// A matrix product's sum, in VGPRs that hold nothing of its factors, so that the result can take its place.
mir::Operand tied_sum(mir::Builder& builder, std::span<const mir::Operand> uses);

}  // namespace lanewise::codegen
