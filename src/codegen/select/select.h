#pragma once

#include "ir/analysis/analyses.h"
#include "mir/function.h"

namespace lanewise::codegen {

/// Turns a kernel into machine SSA.
/// Needs:  the IR's normal form.
/// Leaves: legal instructions in their final banks. Where an instruction absorbs its operand's def,
///         that def is still there, dead.
/// Costs:  linear, besides the plan.
mir::Function select_instructions(const ir::Module& module, const ir::Function& source,
                                  ir::Analyses& analyses, mir::RegisterCount caps);

}  // namespace lanewise::codegen
