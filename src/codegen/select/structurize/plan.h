#pragma once

#include "ir/analysis/uniformity.h"

namespace lanewise::codegen {

/// The way that a wave takes through a function.
struct WavePlan {
  explicit WavePlan(const ir::Function& fn)
      : forest(ir::find_loops(fn)),
        order(ir::order_blocks(fn, forest)),
        uniformity(ir::analyze_uniformity(fn, forest, order)) {}

  ir::LoopForest forest;
  ir::BlockOrder order;
  ir::Uniformity uniformity;
};

}  // namespace lanewise::codegen
