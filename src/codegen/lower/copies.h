#pragma once

#include <vector>

#include "mir/function.h"

namespace lanewise::codegen {

/// Sequentialises a parallel copy of single registers and constants, between any banks that can
/// be copied. They keep SCC; a cycle of SGPRs goes through M0, which no value lives in.
/// Costs: linear in the copies.
void lower_parallel_copy(mir::Function& fn, std::span<const mir::Operand> defs,
                         std::span<const mir::Operand> uses, std::vector<mir::Inst*>& out);

void swap_vgprs(mir::Function& fn, const mir::Operand& left, const mir::Operand& right,
                std::vector<mir::Inst*>& out);

}  // namespace lanewise::codegen
