#pragma once

#include <string>

#include "ir/module.h"
#include "support/causes.h"
#include "target/choice.h"

namespace lanewise::frontend {

struct LlvmOptions {
  TargetChoice target;           ///< What it leaves open, the kernels' attributes decide.
  bool contract_always = false;  ///< Any multiplication and addition may fuse.
  bool contract_never = false;   ///< None may, not even those of `llvm.fmuladd`.
  bool free_memory = true;       ///< False leaves LLVM's module to the end of the process.
  unsigned threads = 1;
  unsigned code_object_version = 6;  ///< For a module that names none.
  /// Other objects may use what the module exports, and define what it only declares.
  bool relocatable = false;
  /// Leaves out the hidden arguments that the code does not read, as LLVM's link-time passes would.
  bool infer_hidden_arguments = false;
};

/// Translates the kernels of an LLVM module, in bitcode or text, with all that they reach and every exported
/// variable. Adds to `causes` what it refuses, and leaves the functions that reach that without a body, so
/// that the rest can be compiled for its causes. Throws `Error` if it cannot go on.
/// Needs:  nothing; the input is verified here.
/// Leaves: kernels first, in the module's order; no unreachable blocks; dead code, for later passes to
///         remove.
/// Costs:  O(instructions x lanes); bitcode of functions that no kernel reaches is not read.
ir::Module translate_llvm(const std::string& input, const LlvmOptions& options, Causes& causes);

}  // namespace lanewise::frontend
