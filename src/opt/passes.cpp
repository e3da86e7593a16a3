#include "opt/passes.h"

namespace lanewise::opt {

std::span<const ModulePass> module_passes() { return {}; }
std::span<const FunctionPass> function_passes() { return {}; }

}  // namespace lanewise::opt
