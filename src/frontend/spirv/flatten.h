#pragma once

#include <spirv-tools/libspirv.h>

#include <optional>
#include <vector>

#include "frontend/spirv/binary.h"

namespace lanewise::frontend::spirv {

/// SPIRV-Tools walks up the dominator tree for each use, and for each block of each construct, so its time
/// grows with the square of a function's blocks and the cube of their nesting. A function with more blocks
/// than this is validated as one block. The bound is arbitrary: it trades time for the rules that the
/// translation does not need.
constexpr size_t kMaxValidatedBlocks = 128;

/// Checks the control flow of those functions, and gives the module with each as one block, for the validator
/// to check all the rest. Gives none if it finds a fault, which the validator can then name.
///
/// It checks the shape of blocks, the types of branches, returns and phis, that definitions dominate their
/// uses, and that loops are natural and properly nested. How selections nest it does not check, as nothing
/// relies on that.
/// Costs: nearly linear.
std::optional<std::vector<uint32_t>> flatten_large_functions(spv_const_context context, Words module);

}  // namespace lanewise::frontend::spirv
