#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::codegen {

/// The order in which a wave visits the blocks, and where its lanes diverge.
struct WavePlan {
  explicit WavePlan(ir::Analyses& analyses)
      : forest(analyses.loops()), order(analyses.block_order()), uniformity(analyses.uniformity()) {}

  const ir::LoopForest& forest;
  const ir::BlockOrder& order;
  const ir::Uniformity& uniformity;
};

}  // namespace lanewise::codegen
