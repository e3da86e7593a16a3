#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Adds the prologue and the epilogue: they move the stack, frame and base pointers, and save the
/// callee-saved registers that the code writes and every lane of its whole-wave VGPRs. They stand
/// round only the part of the function that needs them, as save_plan.h decides.
/// Needs:  lowered code.
/// Leaves: `scratch_bytes` is the distance from the stack pointer on entry to the one that callees get;
///         `Frame::saved`.
/// Costs:  O(operands).
void build_frame(mir::Function& fn);

}  // namespace lanewise::codegen
