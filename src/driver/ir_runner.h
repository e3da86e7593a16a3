#pragma once

// Runs the passes of ir_passes.h that the options enable, and keeps their cached analyses true.

#include "driver/ir_passes.h"
#include "driver/pass_runner.h"
#include "support/causes.h"

namespace lanewise {

class ModuleRunner {
 public:
  ModuleRunner(PassRunner& runner, ir::Module& module)
      : runner_(runner), module_(module), analyses_(module) {}

  /// A pass that throws `Refusal` has left the module whole, so the others still run.
  void run_pipeline(Causes& causes);
  void run(const ModulePass& pass);

  ir::ModuleAnalyses& analyses() { return analyses_; }

 private:
  PassRunner& runner_;
  ir::Module& module_;
  ir::ModuleAnalyses analyses_;
};

class FunctionRunner {
 public:
  FunctionRunner(PassRunner& runner, const ir::Module& module, ir::Function& fn)
      : runner_(runner), module_(module), fn_(fn), analyses_(fn) {}

  /// Which passes run depends only on the function and the options.
  void run_pipeline();
  /// These give false if the pass is disabled, or reports that it changed nothing. They ignore `Input`.
  bool run(const FunctionPass& pass);
  bool run(std::string_view name);

  /// Whether the function has loops, and is reducible. It sorts the blocks.
  bool has_natural_loops();

  ir::Analyses& analyses() { return analyses_; }

 private:
  PassRunner& runner_;
  const ir::Module& module_;
  ir::Function& fn_;
  ir::Analyses analyses_;
};

}  // namespace lanewise
