#pragma once

#include "ir/analysis/analyses.h"
#include "mir/convention.h"

namespace lanewise::codegen {

/// Instruction selection: turns a function into machine SSA, and its control flow into that of a wave.
/// Needs:  the normal form of legalize/normalize/normal_form.h, and no `expanded` operation.
/// Leaves: legal instructions in their final banks. Where an operand's def is folded into its user,
///         that def is still there, dead.
/// Costs:  linear, besides the analyses of structurize/plan.h.
mir::Function select_instructions(const ir::Module& module, const ir::Function& source,
                                  ir::Analyses& analyses, mir::RegisterCount caps,
                                  const mir::CallContext& context);

}  // namespace lanewise::codegen
