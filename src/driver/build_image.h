#pragma once

#include "ir/module.h"
#include "object/image.h"

namespace lanewise {

/// The module's variables, but for those in LDS, and then the functions that have code. A relocation's
/// symbol counts the module's globals and then its functions.
/// Takes the variables' bytes from the module.
object::Image build_image(ir::Module& module, IdVector<ir::FunctionId, object::Symbol> functions);

}  // namespace lanewise
