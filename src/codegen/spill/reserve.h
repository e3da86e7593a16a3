#pragma once

// Decides which registers are reserved, and so which values may have.

#include "codegen/spill/call_sites.h"
#include "mir/analysis/analyses.h"

namespace lanewise::codegen {

/// Throws `Error` unless the budget has `needed` registers of this bank.
void require_registers(const mir::Function& fn, mir::Bank bank, unsigned needed);

/// Makes the budget's SGPRs allocatable, but for those that the stack, scratch, long branches and spills
/// need.
void reserve_sgprs(mir::Function& fn, const mir::Pressure& peak, const mir::FixedRegisters& fixed);

/// Makes the budget's VGPRs allocatable, but for `Allocatable::reserved_vgprs`.
/// Needs: the SGPRs spilled, since their slots take VGPRs.
void reserve_vgprs(mir::Function& fn, const mir::Pressure& peak, const mir::FixedRegisters& fixed);

/// Values that live across a call lie above what it clobbers, and could so cost waves. This withdraws the
/// registers of a bank past the occupancy that the function and its callees have anyway, but for those that
/// keep values across brief callees.
void keep_occupancy_around_calls(mir::Function& fn, mir::Bank bank, const mir::Pressure& peak,
                                 const mir::FixedRegisters& fixed, std::span<const CallSite> calls);

}  // namespace lanewise::codegen
