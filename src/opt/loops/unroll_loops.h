#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Unrolls, completely, the loops whose number of rounds has a constant bound, if the source asks for that,
/// if the result is small, or if it gives a private array constant indices. Copies are folded as they are
/// made, so an inner loop's bound may depend on an outer loop's counter. Gives whether it unrolled any.
/// Needs:  sorted blocks. It leaves irreducible functions alone.
/// Leaves: sorted blocks, no multiway, dead code and phis with one operand.
/// Costs:  linear in the result, which grows by a bounded number of instructions.
bool unroll_loops(ir::Function& fn);

}  // namespace lanewise::opt
