#pragma once

#include "ir/analysis/analyses.h"

namespace lanewise::legalize {

/// Where the processor has no aperture registers, loads the apertures from the hidden arguments.
/// Needs:  `pass_inputs`, and `expand`, which makes most uses of them.
/// Leaves: no `aperture` on such a processor.
/// Costs:  linear.
ir::Preserved load_apertures(const ir::Module& module, ir::Function& fn, ir::Analyses& analyses);

}  // namespace lanewise::legalize
