#pragma once

#include "codegen/allocate/assigner.h"

namespace lanewise::codegen {

/// Resolves edges, which also takes the function out of SSA form: adds the copies that carry each edge's
/// values and phi operands from where its source leaves them to where its target expects them: SGPRs on the
/// wave's edges, VGPRs on the lane's and under that edge's lanes.
/// Costs: linear in the live values and phis of each edge.
void connect_edges(mir::Function& fn, const mir::Liveness& live, const Boundaries& boundaries);

}  // namespace lanewise::codegen
