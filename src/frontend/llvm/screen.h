#pragma once

// Holds the input against the table in target/settings.h. Each function throws `Error` for a row that is
// refused.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace lanewise::frontend {

/// Its flags and named metadata, and what takes effect although no kernel reaches it: entry points of other
/// kinds, sections and ifuncs.
void screen_module(const llvm::Module& source, bool relocatable);

/// Its attributes, convention, properties and metadata.
void screen_function(const llvm::Function& function, bool relocatable);
void screen_variable(const llvm::GlobalVariable& variable, bool relocatable);

/// Its operand bundles and, unless it calls an intrinsic or assembly, its attributes and convention.
void screen_call(const llvm::CallInst& call, bool relocatable);

}  // namespace lanewise::frontend
