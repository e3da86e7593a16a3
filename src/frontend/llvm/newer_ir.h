#pragma once

// What LLVM 22 parses of the text of LLVM 23 and 24, but would reject or misread.

#include <llvm/IR/Module.h>

namespace lanewise::frontend {

/// Gives a triple such as `amdgpu9.42-amd-amdhsa` its earlier name, and returns the version in it: "9.42".
std::string take_subarchitecture(llvm::Module& module);

/// Rewrites intrinsics, attributes and metadata as LLVM 22 has them. Async marks are left to async_marks.h.
/// Needs:  a module that was parsed from text. It need not be valid.
/// Costs:  O(functions), and a walk of the instructions only if the module has new metadata.
void rewrite_newer_ir(llvm::Module& module);

/// Rewrites the metadata that LLVM 22's verifier would reject, and gives false if there was none.
/// Costs:  a walk of the instructions, so it is for a module that has failed to verify.
bool rewrite_rejected_metadata(llvm::Module& module);

}  // namespace lanewise::frontend
