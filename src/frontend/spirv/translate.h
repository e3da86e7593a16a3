#pragma once

#include <string_view>

#include "ir/module.h"
#include "target/shader.h"

namespace lanewise::frontend {

struct SpirvOptions {
  Target target;
  ShaderOptions shader;
  bool contract_never = false;  ///< No multiplication and addition may fuse.
};

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
bool is_spirv(std::string_view input);

/// Validates a module for Vulkan and translates one compute entry point. Throws `Error` for invalid or
/// unsupported input, and `UsageError` for options that do not fit the module.
/// Needs:  nothing; the input is validated here.
/// Leaves: one kernel with every call inlined; variables in stack slots; dead code, for later passes to
///         remove.
/// Costs:  linear in the result, which has a fixed limit.
ir::Module translate_spirv(std::string_view input, const SpirvOptions& options);

}  // namespace lanewise::frontend
