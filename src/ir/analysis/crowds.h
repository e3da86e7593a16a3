#pragma once

#include "ir/analysis/uniformity.h"

namespace lanewise::ir {

/// Where lanes wait at many places at once, those places become *crowded*. Lanes are then taken to wait at
/// each on every path that leads past it, and its phis diverge. So neither the divergence analysis nor the
/// structurizer has to follow it from block to block. This is its entry in `Uniformity::gathers`.
constexpr uint8_t kGathersCrowd = 2;

inline bool is_crowded(const Uniformity& uniformity, uint32_t position) {
  return uniformity.gathers[position] == kGathersCrowd;
}

}  // namespace lanewise::ir
