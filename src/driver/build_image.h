#pragma once

#include "ir/module.h"
#include "object/image.h"

namespace lanewise {

/// The module's variables, but for those in LDS, and then `kernels`, whose relocations name `ir::Global`s.
/// Takes the variables' bytes from the module.
object::Image build_image(ir::Module& module, std::vector<object::Symbol> kernels);

}  // namespace lanewise
