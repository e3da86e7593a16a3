#pragma once

#include "ir/builder.h"

namespace lanewise::ir {

/// The values that may differ between lanes or between a loop's iterations. Unlike ir/analysis/uniformity.h
/// it takes any control flow, and gives up at every phi. Needs: sorted blocks. Costs: O(instructions).
IdVector<Value, uint8_t> find_varying(const Function& fn);

/// A b32 or b64 as the first active lane has it.
Value from_first_lane(Builder& build, Value value);

}  // namespace lanewise::ir
