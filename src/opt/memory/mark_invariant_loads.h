#pragma once

#include "ir/module.h"

namespace lanewise::opt {

/// Marks a kernel's plain loads `invariant` if they are from constant memory, or from global memory
/// that nothing on any path from the entry may write. An acquire counts as the writes that it can
/// make visible: within the work-group those of the kernel's own that may come before a barrier, fence or
/// atomic; beyond it anything.
/// Costs: linear; each block is revisited at most once for each of 64 classes of alias scope.
void mark_invariant_loads(const ir::Module& module, ir::Function& fn);

}  // namespace lanewise::opt
