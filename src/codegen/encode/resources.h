#pragma once

#include "mir/function.h"
#include "object/image.h"

namespace lanewise::codegen {

/// The registers and memory that a function needs, without those of its callees.
/// Costs: O(operands).
object::Resources count_resources(const mir::Function& fn);

}  // namespace lanewise::codegen
