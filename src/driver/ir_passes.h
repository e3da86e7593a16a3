#pragma once

#include <span>
#include <string_view>

#include "ir/module.h"

namespace lanewise {

struct ModulePass {
  std::string_view name;
  void (*run)(ir::Module&);
  unsigned level;  ///< The lowest -O level at which it runs.
};

/// `raw` is SPIR-V, and LLVM IR that no optimiser has seen. Other input is spared the passes that it asks
/// for.
enum class Input : uint8_t { any, raw };

struct FunctionPass {
  std::string_view name;
  void (*run)(const ir::Module&, ir::Function&);
  unsigned level;  ///< The lowest -O level at which it runs.
  Input input = Input::any;
};

/// These run first, in order. Afterwards only what is needed has a body. An error names its function.
std::span<const ModulePass> module_passes();

/// These run in order on each function that has a body, and touch no other function. A name may
/// occur more than once. The last leaves the form that `verify_normal_form` checks.
std::span<const FunctionPass> function_passes();

}  // namespace lanewise
