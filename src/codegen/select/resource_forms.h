#pragma once

#include "ir/op.h"
#include "isa/table.h"

namespace lanewise::codegen {

// The instructions for images and buffer resources. These throw `Error` where the processor has none.

isa::Op image_form(ir::Op op, const ir::ResourceAccess& access, Target target);

/// `type` is what is loaded or stored, or what an atomic gives.
isa::Op buffer_form(ir::Op op, const ir::ResourceAccess& access, ir::Type type, bool sign_extend,
                    Target target);

isa::Op load_to_lds_form(unsigned bytes);

}  // namespace lanewise::codegen
