#pragma once

// Constructs that are rewritten on LLVM's IR, because they add symbols or concern the whole module.

#include "frontend/llvm/reader.h"

namespace lanewise::frontend {

struct Lowering {
  llvm::Module& module;
  bool relocatable;
  unsigned code_object_version;
  std::vector<std::string>& warnings;
};

/// Rewrites OpenCL's printf, constructors and destructors, the bounds of sections, `invoke`, writes to exec,
/// and the references that the linker may leave null or redirect. Gives false if the module has none of them.
/// Needs:  no function translated yet.
/// Leaves: if it gives true, a module that other readers of the same input no longer agree with.
/// Costs:  O(symbols) if it gives false; else it reads every function.
bool lower_module(Reader& reader, const Lowering& lowering);

/// Adds the functions that `text` defines.
void add_definitions(llvm::Module& module, const std::string& text);

// printf.cpp
bool needs_printf_buffer(const Lowering& lowering);
void lower_printf(const Lowering& lowering);

// sections.cpp
bool has_constructors_or_bounds(const Lowering& lowering);
void lower_constructors(llvm::Module& module);
void gather_sections(llvm::Module& module);

}  // namespace lanewise::frontend
