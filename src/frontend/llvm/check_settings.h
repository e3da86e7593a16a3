#pragma once

// Looks up the attributes, metadata and the like of the input in the table of target/settings.h. Each
// function throws `Refusal` for those that the table refuses.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace lanewise::frontend {

/// Its flags and named metadata, and what takes effect although no kernel reaches it: entry points of other
/// kinds, sections and ifuncs.
void check_module_settings(const llvm::Module& source, bool relocatable);

/// Its attributes, convention, properties and metadata.
void check_function_settings(const llvm::Function& function, bool relocatable);
void check_variable_settings(const llvm::GlobalVariable& variable, bool relocatable);

/// Its operand bundles and, unless it calls an intrinsic or assembly, its attributes and convention.
void check_call_settings(const llvm::CallInst& call, bool relocatable);

}  // namespace lanewise::frontend
