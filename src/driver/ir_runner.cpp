#include "driver/ir_runner.h"

#include "support/error.h"

namespace lanewise {

void ModuleRunner::run_pipeline(Causes& causes) {
  for (const ModulePass& pass : module_passes()) {
    try {
      run(pass);
    } catch (const Refusal& refusal) {
      causes.add(refusal.causes);
      analyses_.clear();
    }
  }
}

void ModuleRunner::run(const ModulePass& pass) {
  if (!is_enabled(pass.name, pass.level, runner_.options())) return;
  runner_.before(pass.name, module_);
  runner_.run(pass.name, module_, [&] {
    pass.body(module_, analyses_);
    if (pass.keeps == Keeps::nothing) analyses_.clear();
  });
  runner_.check("after", pass.name, [&] { analyses_.verify(); });
}

void FunctionRunner::run_pipeline() {
  for (const FunctionPass& pass : function_passes()) {
    if (pass.input == Input::any || fn_.is_unoptimized) run(pass);
  }
  runner_.check("before", kSelectPass, [&] { legalize::verify_form(fn_, legalize::Form::normal); });
}

bool FunctionRunner::run(const FunctionPass& pass) {
  if (!is_enabled(pass.name, pass.level, runner_.options())) return false;
  runner_.before(pass.name, fn_);
  runner_.check("before", pass.name, [&] { legalize::verify_form(fn_, pass.needs); });
  if (const auto* group = std::get_if<FunctionPass::Group>(&pass.body)) {
    (*group)(*this);
    // Its steps have been charged with the time, so this only prints and verifies.
    runner_.run(pass.name, fn_, [] {});
    return true;
  }
  ir::Preserved preserved = ir::Preserved::nothing;
  runner_.run(pass.name, fn_, [&] {
    preserved = std::get<FunctionPass::Body>(pass.body)(module_, fn_, analyses_);
    analyses_.keep_only(preserved);
  });
  runner_.check("after", pass.name, [&] { analyses_.verify(); });
  return preserved != ir::Preserved::all;
}

bool FunctionRunner::run(std::string_view name) {
  const FunctionPass* pass = find_function_pass(name);
  LW_ASSERT(pass != nullptr);
  return run(*pass);
}

bool FunctionRunner::has_natural_loops() {
  sort_blocks(fn_, analyses_);
  return !analyses_.loops().loops.empty() && analyses_.is_reducible();
}

}  // namespace lanewise
