// lanewise-pass: runs named passes on ir or mir text, verifying after each, and prints the result.

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "codegen/passes.h"
#include "driver/ir_runner.h"
#include "driver/pass_runner.h"
#include "ir/text.h"
#include "legalize/normalize/normal_form.h"
#include "mir/text.h"
#include "support/error.h"

namespace lanewise {
namespace {

using Names = std::span<const std::string>;

std::string read_input(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path);
  if (!file) fail("cannot read {}", path);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <typename Pass>
const Pass& pass_named(std::span<const Pass> table, std::string_view name, std::string_view form) {
  const auto found = std::ranges::find(table, name, &Pass::name);
  if (found == table.end()) fail_usage("the pass '{}' does not run on {}", name, form);
  return *found;
}

/// The pass that brings a function to this stage.
std::string_view maker_of(codegen::Stage stage) {
  switch (stage) {
    case codegen::Stage::ssa: return kSelectPass;
    case codegen::Stage::spilled: return "spill";
    case codegen::Stage::allocated: return kAllocatePass;
    case codegen::Stage::lowered: return "lower";
    case codegen::Stage::machine: return "memory-model";
  }
  return {};
}

void require_stage(const mir::Function& fn, const codegen::Pass& pass) {
  const codegen::Stage stage = codegen::stage_of(fn);
  if (stage < pass.input) fail_usage("the pass '{}' needs '{}' to have run", pass.name, maker_of(pass.input));
  if (stage != pass.input && pass.input < codegen::Stage::allocated) {
    fail_usage("the pass '{}' cannot run once '{}' has", pass.name,
               maker_of(std::min(stage, codegen::Stage::allocated)));
  }
}

/// In the pipeline a wrong form is lanewise's mistake, but here the user chose the order.
void require_form(const ir::Function& fn, legalize::Form form, std::string_view pass) {
  try {
    legalize::verify_form(fn, form);
  } catch (const InternalError& error) {
    fail_usage("the pass '{}' needs '{}' to have run: {}", pass,
               form == legalize::Form::sorted ? "simplify-cfg" : "normalize", error.what());
  }
}

void require_expanded(const ir::Function& fn) {
  for (const ir::Block& block : fn.blocks) {
    for (const ir::Value value : block.insts)
      if (fn[value].has(ir::Trait::expanded))
        fail_usage("the pass '{}' needs 'expand' to have run", kSelectPass);
  }
}

std::string run_on_mir(PassRunner& runner, mir::Function& fn, std::string_view origin, Names names) {
  runner.run(origin, fn, [] {});
  mir::Analyses analyses(fn);
  for (const std::string& name : names) {
    const codegen::Pass& pass = pass_named(codegen::passes(), name, "mir");
    require_stage(fn, pass);
    runner.run(pass, fn, analyses);
  }
  return mir::print(fn);
}

void run_ir_pass(PassRunner& runner, ir::Module& module, std::string_view name) {
  const auto whole = std::ranges::find(module_passes(), name, &ModulePass::name);
  if (whole != module_passes().end()) return ModuleRunner(runner, module).run(*whole);
  const FunctionPass* pass = find_function_pass(name);
  if (pass == nullptr) fail_usage("the pass '{}' does not run on ir", name);
  for (ir::Function& fn : module.functions) {
    if (fn.blocks.empty()) continue;
    require_form(fn, pass->needs, name);
    naming_errors(fn.name, [&] { FunctionRunner(runner, module, fn).run(*pass); });
  }
}

std::string run_on_ir(PassRunner& runner, ir::Module& module, Names names) {
  runner.run("parsing", module, [] {});
  const auto select = std::ranges::find(names, kSelectPass);
  for (const std::string& name : Names(names.begin(), select))
    runner.run(name, module, [&] { run_ir_pass(runner, module, name); });
  if (select == names.end()) return ir::print(module);
  std::string text;
  for (const ir::Function& kernel : module.functions) {
    if (!kernel.kernel) continue;
    require_form(kernel, legalize::Form::normal, kSelectPass);
    require_expanded(kernel);
    naming_errors(kernel.name, [&] {
      ir::Analyses analyses(kernel);
      mir::Function fn = codegen::select(module, kernel, analyses, {});
      text += run_on_mir(runner, fn, kSelectPass, {select + 1, names.end()});
    });
  }
  return text;
}

int run(int argc, char** argv) {
  std::string path;
  std::vector<std::string> names;
  CompileOptions options{.verify = true};
  CLI::App app("Runs passes on ir or mir text and prints the result. 'select' leads from ir to mir.");
  app.add_option("file", path, "The text, or - for standard input")->required();
  app.add_option("passes", names, "The passes, in order");
  app.add_flag("!--no-verify", options.verify, "Do not verify the input or the result of each pass");
  app.add_option("--disable-pass", options.disabled_passes, "Skip this pass, to see that a test needs it")
      ->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);

  for (const std::string& name : names) check_pass_name(name);
  for (const std::string& name : options.disabled_passes) {
    check_pass_name(name);
    std::erase(names, name);
  }
  PassRunner runner(options);
  if (path.ends_with(".ll") || path.ends_with(".bc"))
    fail_usage("{} is LLVM IR; `lanewise --print-after=translate` turns it into ir text", path);
  const std::string text = read_input(path);
  if (text.starts_with("function @") || text.find("\nfunction @") != std::string::npos) {
    for (mir::Function& fn : mir::parse_all(text)) std::cout << run_on_mir(runner, fn, "parsing", names);
  } else {
    ir::Module module = ir::parse(text);
    std::cout << run_on_ir(runner, module, names);
  }
  return 0;
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  try {
    return lanewise::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "lanewise-pass: error: " << error.what() << '\n';
    return dynamic_cast<const lanewise::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
