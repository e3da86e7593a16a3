#pragma once

// What attributes and module flags say of the target, and of how each function is compiled for it.

#include <llvm/IR/Function.h>

#include "frontend/llvm/translate.h"

namespace lanewise::frontend {

inline llvm::StringRef attribute(const llvm::Function& function, llvm::StringRef name) {
  return function.getFnAttribute(name).getValueAsString();
}

/// Of an attribute such as "1, 256". A number that is absent or malformed is 0.
std::array<uint32_t, 3> numbers(const llvm::Function& function, llvm::StringRef name);

std::optional<uint64_t> module_flag(const llvm::Module& source, llvm::StringRef name);

/// Throws `Error` for a feature that is unknown.
TargetChoice named_features(const llvm::Function& function);

/// The target that the options, the triple's subarchitecture, the module's flags and the kernels agree on.
Target choose_target(const llvm::Module& source, llvm::StringRef subarchitecture,
                     llvm::ArrayRef<llvm::Function*> kernels, const LlvmOptions& options);

/// From `dontcall-error` or `dontcall-warn`.
std::optional<ir::CallBan> call_ban(const llvm::Function& function);

/// Sets the function's modes, register caps, alignment and `dontcall` diagnostic, and whether it may be
/// inlined. The options overrule `named`, its own features. Throws `Error` for one of those that the
/// processor refuses.
void read_attributes(const llvm::Function& source, const TargetChoice& named, Target target,
                     const LlvmOptions& options, ir::Function& fn);

}  // namespace lanewise::frontend
