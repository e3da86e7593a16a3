#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::opt {

/// Separates constants from 32-bit offsets. Where the offsets of two accesses differ by a constant, the later
/// one takes the earlier one's address plus that constant, which the instruction adds for free and which lets
/// neighbours merge.
///
/// Offsets are b32 sums that may wrap, so `x + 1` need not lie next to `x`. But the flag `in_bounds` on an
/// access says that its offset is below 2^32 - 2^16, and two such offsets cannot be a wrap apart. Local
/// addresses wrap as their offsets do, and need no flag.
/// Leaves: dead code.
/// Costs:  linear; it reads a bounded number of instructions for each access.
ir::Preserved share_offsets(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::opt
