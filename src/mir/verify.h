#pragma once

#include "mir/function.h"

namespace lanewise::mir {

/// Throws `InternalError`, naming the block and the instruction, unless:
///  - both graphs list each edge at both ends, and each block's branches match its wave successors;
///  - operands agree with the instruction table, the constant bus and the limit of one literal;
///  - nothing writes SCC between an SCC value's def and its uses (a def of the physical `scc` restores it);
///  - before allocation, each value has one def, which dominates its uses on its bank's graph;
///  - after it, registers are of the right file, within the budget, aligned, and tied or apart as required.
/// Costs: O(operands + edges), besides the dominators.
void verify(const Function& fn);

}  // namespace lanewise::mir
