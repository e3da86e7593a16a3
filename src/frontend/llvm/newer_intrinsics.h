#pragma once

// The intrinsics that LLVM 23 and 24 added or changed, written with what LLVM 22 has.

#include <llvm/IR/IRBuilder.h>

namespace lanewise::frontend {

/// Whether `rewrite_newer_intrinsic` knows it.
bool is_newer_intrinsic(llvm::StringRef name);

/// Replaces the calls of a declaration, and erases it if none is left. A call that is malformed or unknown
/// stays, for the verifier or the translator to refuse.
void rewrite_newer_intrinsic(llvm::Function& declaration);

/// Each emits what a call stands for, before it. It gives the result, or for a call without one any value, or
/// null if it cannot and has emitted nothing.
using Builder = llvm::IRBuilder<>;

// newer_atomics.cpp
llvm::Value* rewrite_atomic(Builder& build, llvm::CallInst& call);
llvm::Value* rewrite_scoped_access(Builder& build, llvm::CallInst& call);

// arbitrary_floats.cpp
llvm::Value* convert_from_arbitrary_float(Builder& build, llvm::CallInst& call);
llvm::Value* convert_to_arbitrary_float(Builder& build, llvm::CallInst& call);

/// The string that a metadata argument is, or that it has as its only operand.
std::optional<llvm::StringRef> string_argument(const llvm::CallInst& call, unsigned index);

}  // namespace lanewise::frontend
