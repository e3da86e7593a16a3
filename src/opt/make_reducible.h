#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Needs: sorted blocks.
bool is_reducible(const ir::Function& fn);

/// Gives each cycle that has several entries one header, a multiway on a phi that says which entry
/// was meant. No code is duplicated.
/// Needs:  every block reachable.
/// Costs:  O(blocks * loop depth), and for each such cycle O(entries * their phis).
void make_reducible(ir::Function& fn);

}  // namespace lanewise::opt
