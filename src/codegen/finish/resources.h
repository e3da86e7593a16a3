#pragma once

#include "mir/function.h"
#include "object/image.h"

namespace lanewise::codegen {

/// What a kernel needs: the registers that its code touches or that the hardware fills at launch.
/// Costs: O(operands).
object::Resources count_resources(const mir::Function& fn);

}  // namespace lanewise::codegen
