#pragma once

#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// Lowers the demand for one bank's registers to `limit` at every point, and leaves none in use across a
/// call. Throws `Error` only where one instruction needs more than that.
///
/// Needs: SSA form; this bank's part of `live` and `pressure` is current.
///
/// Leaves: SSA form, where a new value's `origin` says what it stands for; its slots added to `fn.storage`.
///
/// Costs: O(operands + live values on edges), times the limit.
void spill(mir::Function& fn, const mir::Liveness& live,
           const IdVector<mir::BlockId, mir::Pressure>& pressure, mir::Bank bank, unsigned limit);

/// Numbers the whole-wave values from v0, reusing numbers, and returns how many that takes. They are never
/// spilled.
uint32_t number_wave_vgprs(mir::Function& fn);

/// Lets lane tables that are not in use together share a number, and sets `storage.lane_tables`.
void number_lane_tables(mir::Function& fn);

}  // namespace lanewise::codegen
