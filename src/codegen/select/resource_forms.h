#pragma once

#include "ir/resource.h"
#include "isa/table.h"

namespace lanewise::codegen {

// The instructions for images and buffer resources. These throw `Error` where there is none.

isa::Op image_form(ir::Op op, const ir::ResourceAccess& access);

/// `type` is what is loaded or stored, or what an atomic gives.
isa::Op buffer_form(ir::Op op, const ir::ResourceAccess& access, ir::Type type, bool sign_extend);

}  // namespace lanewise::codegen
