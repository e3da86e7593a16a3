#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Where all lanes apply the same integer update to the same address, lets one lane do it for the wave, and
/// works out what each of the others would have read had they gone in order.
/// Costs:  O(instructions).
void combine_atomics(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
