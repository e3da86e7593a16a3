#pragma once

#include <vector>

#include "mir/subdword.h"

namespace lanewise::codegen {

/// Appends a move into a part of a VGPR that keeps the rest. `from` is a register, whose `byte` says where
/// the source starts, or a constant. Only a source that is in no VGPR may pass through the spare VGPR.
void move_part(mir::Function& fn, isa::Reg to, mir::Part part, const mir::Operand& from,
               std::vector<mir::Inst*>& out);

/// Appends the moves of a parallel copy among VGPRs, whole or in parts. Cycles go through the spare VGPR.
/// Costs: quadratic at worst, in no more moves than the file has bytes.
void lower_part_copies(mir::Function& fn, std::span<const mir::Operand> defs,
                       std::span<const mir::Operand> uses, std::vector<mir::Inst*>& out);

}  // namespace lanewise::codegen
