#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Where the offsets of two accesses differ by a constant, the later one takes the earlier one's address plus
/// that constant, which the instruction adds for free and which lets neighbours merge.
///
/// Offsets are b32 sums that may wrap, so `x + 1` need not lie next to `x`. But an access with the flag
/// `in_bounds` promises that its offset is below 2^32 - 2^16, and two such offsets cannot be a wrap apart.
/// Local addresses need no promise.
/// Leaves: dead code.
/// Costs:  linear; it reads a bounded number of instructions for each access.
void share_offsets(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
