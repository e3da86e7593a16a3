#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Keeps private variables in SSA values, one for each dword (Cytron and others, 1991). A slot
/// qualifies if it is at most 512 bytes and only plain loads and stores use its address, at constant
/// offsets inside it, each either whole dwords or within one.
/// Leaves: the size of a slot that nothing uses any longer is 0. Phis may be dead.
/// Costs:  linear in instructions, plus the dominance frontiers of each dword's stores. It gives up
///         if those pass 64 times the function's size.
void promote_slots(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
