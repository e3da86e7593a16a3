#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// A cheap, conservative divergence analysis for passes that run before `normalize`: the values that may
/// differ between lanes or between a loop's iterations. Unlike uniformity.h it takes any control flow, and
/// counts every phi as varying.
/// Needs:  sorted blocks.
/// Costs:  linear.
IdVector<Value, uint8_t> find_varying(const Function& fn);

}  // namespace lanewise::ir
