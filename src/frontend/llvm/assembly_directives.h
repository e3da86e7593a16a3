#pragma once

// The directives of assembly source: symbols, conditions, repetition and macros.

#include <llvm/ADT/StringMap.h>

#include <string>
#include <vector>

#include "frontend/llvm/assembly_listing.h"

namespace lanewise::frontend {

struct AssemblyMacro {
  struct Parameter {
    std::string name;
    std::string preset;
    bool is_required = false;
    bool takes_rest = false;
  };
  std::vector<Parameter> parameters;
  std::vector<std::string> body;
  unsigned calls = 0;
};

/// What one piece of assembly leaves for those after it.
struct AssemblyDefinitions {
  llvm::StringMap<int64_t> symbols;
  llvm::StringMap<AssemblyMacro> macros;
  unsigned macro_calls = 0;
};

/// Carries out the directives, as LLVM's assembler does, and lists the instructions that result. Throws
/// `Error`, also where the expansion passes a fixed size.
Listing expand_directives(llvm::StringRef text, AssemblyDefinitions& definitions, Target target);

/// What a module's own assembly defines. Throws `Error` if it has code or data.
AssemblyDefinitions read_module_assembly(llvm::StringRef text, Target target);

}  // namespace lanewise::frontend
