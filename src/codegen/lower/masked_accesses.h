#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Selection puts an exec that assembly has left round each access: a verbatim move to exec before it, and a
/// plain one after. Copies and reloads that allocation has since placed in between must run in all of the
/// block's lanes, so the two moves close in on the access. Fails if they cannot.
/// Needs:  allocated code whose copies are not yet lowered.
/// Costs:  linear, and nothing in a function without opaque assembly.
void tighten_masked_accesses(mir::Function& fn);

}  // namespace lanewise::codegen
