#pragma once

// What a function's attributes and metadata say about how it is launched and run.

#include <llvm/IR/Function.h>

#include "frontend/llvm/translate.h"
#include "target/model/hidden_arguments.h"

namespace lanewise::frontend {

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL ||
         function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
}

/// One that LLVM has added to stand for a hidden argument, so that it can be preloaded.
inline bool is_hidden_argument(const llvm::Argument& argument) {
  return argument.hasAttribute("amdgpu-hidden-argument");
}

/// The kernel with its explicit arguments, one for each of LLVM's that is not hidden.
ir::Kernel describe_kernel(const llvm::Function& kernel);

/// Where the argument lies in the kernel's segment.
uint32_t argument_offset(const llvm::Argument& argument, const KernelSignature& signature);

/// From the first hidden argument. The version must have this one.
uint32_t hidden_offset(model::Hidden hidden, unsigned code_object_version);

constexpr uint32_t kAllHiddenWords = UINT32_MAX;

/// A bit for each 8 bytes of the hidden arguments that the function may read.
uint32_t hidden_words_read(const llvm::Function& function);

/// For a kernel that reaches `llvm.amdgcn.implicitarg.ptr`.
void add_hidden_arguments(const llvm::Function& kernel, const ir::Module& module, bool reaches_dynamic_lds,
                          uint32_t words_read, KernelSignature& signature);

}  // namespace lanewise::frontend
