#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Needs: sorted blocks.
bool is_reducible(const Function& fn);

/// Gives each cycle that has several entries one header, a multiway on a phi that says which entry
/// was meant. No code is duplicated. A cycle within `max_depth` others becomes a single loop, which picks the
/// next join each time round and keeps its values on the stack.
/// Needs:  every block reachable.
/// Costs:  O(blocks * max_depth), and for each such cycle O(entries * the most phis that one has).
void make_reducible(Function& fn, unsigned max_depth);

}  // namespace lanewise::ir
