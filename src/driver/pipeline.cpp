#include "driver/pipeline.h"

#include <algorithm>

#include "codegen/passes.h"
#include "driver/ir_passes.h"
#include "support/error.h"
#include "support/format.h"
#include "support/nearest.h"

namespace lanewise {
namespace {

struct Step {
  std::string_view name;
  unsigned level = 0;
  Input input = Input::any;
  bool is_in_group = false;
};

/// Every run of a pass that leaves IR, in order, and then the steps of groups.
std::vector<Step> all_steps() {
  std::vector<Step> steps{{kTranslatePass}};
  for (const ModulePass& pass : module_passes()) steps.push_back({pass.name, pass.level});
  for (const FunctionPass& pass : function_passes()) steps.push_back({pass.name, pass.level, pass.input});
  steps.push_back({kSelectPass});
  for (const codegen::Pass& pass : codegen::passes()) steps.push_back({pass.name, pass.level});
  for (const FunctionPass& pass : group_steps()) steps.push_back({pass.name, pass.level, pass.input, true});
  return steps;
}

}  // namespace

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Step& step : all_steps())
    if (std::ranges::find(names, step.name) == names.end()) names.push_back(step.name);
  return names;
}

void check_pass_name(std::string_view name) {
  const std::vector<std::string_view> names = pass_names();
  if (std::ranges::find(names, name) == names.end())
    fail_usage("unknown pass '{}'; the nearest known one is {}, and `lanewise --print-pipeline` lists them",
               name, nearest(name, names));
}

void check_pass_options(const CompileOptions& options) {
  for (const std::vector<std::string>* names : {&options.print_after, &options.print_before}) {
    for (const std::string& name : *names)
      if (name != "all") check_pass_name(name);
  }
  for (const std::string& name : options.disabled_passes) {
    check_pass_name(name);
    if (std::ranges::none_of(all_steps(),
                             [&](const Step& step) { return step.name == name && step.level != 0; }))
      fail_usage("the pass '{}' runs at every level, so it cannot be disabled", name);
  }
}

bool is_enabled(std::string_view name, unsigned level, const CompileOptions& options) {
  if (level == 0) return true;
  return level <= options.optimization_level && (options.dual_issue || name != kPairPass) &&
         std::ranges::find(options.disabled_passes, name) == options.disabled_passes.end();
}

std::string pipeline_text(const CompileOptions& options) {
  check_pass_options(options);
  std::string text;
  for (const Step& step : all_steps()) {
    if (!is_enabled(step.name, step.level, options)) continue;
    const std::string_view note = step.is_in_group
                                      ? (step.level != 0 ? " (optional, within groups)" : " (within groups)")
                                  : step.input == Input::unoptimized ? " (optional, for unoptimised input)"
                                  : step.level != 0                  ? " (optional)"
                                                                     : "";
    text += format_text("{}{}\n", step.name, note);
  }
  return text;
}

}  // namespace lanewise
