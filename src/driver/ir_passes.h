#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "ir/analysis/analyses.h"
#include "legalize/normalize/normal_form.h"

namespace lanewise {

class FunctionRunner;

/// Which analyses of the module are still true after a pass.
enum class Keeps : uint8_t { nothing, call_graph };

struct ModulePass {
  std::string_view name;
  void (*body)(ir::Module&, ir::ModuleAnalyses&);
  unsigned level;  ///< The lowest -O level at which it runs. A pass of level 0 is required.
  Keeps keeps = Keeps::nothing;
};

/// The functions on which the pipeline runs a pass: all, or those with `Function::is_unoptimized`.
enum class Input : uint8_t { any, unoptimized };

struct FunctionPass {
  using Body = ir::Preserved (*)(const ir::Module&, ir::Function&, ir::Analyses&);
  /// A group only runs other passes, its steps, each of which is printed, timed and disabled on its own.
  using Group = void (*)(FunctionRunner&);

  std::string_view name;
  std::variant<Body, Group> body;
  unsigned level;  ///< As above.
  Input input = Input::any;
  legalize::Form needs = legalize::Form::any;  ///< `--verify` checks it first.
};

/// These run first, in order. Afterwards only what is needed has a body. An error names its function.
std::span<const ModulePass> module_passes();

/// These run in order on each function that has a body, and touch no other function. A name may occur more
/// than once. The last leaves `Form::normal`.
std::span<const FunctionPass> function_passes();

/// The passes that only groups run.
std::span<const FunctionPass> group_steps();

/// The first with this name in those two tables, or null.
const FunctionPass* find_function_pass(std::string_view name);

}  // namespace lanewise
