#pragma once

// The constraints of inline assembly: gives each operand a number, or registers that the text does not name.

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstrTypes.h>

#include <string>
#include <vector>

#include "frontend/llvm/assembly_directives.h"
#include "isa/request.h"

namespace lanewise::frontend {

/// An operand that is in registers.
struct Binding {
  const llvm::Value* input = nullptr;    ///< Null for an output.
  const llvm::Value* address = nullptr;  ///< Where an indirect output is stored.
  llvm::Type* type = nullptr;
  isa::Tuple registers{};
  bool is_fixed = false;
};

struct BoundAssembly {
  std::string text;  ///< As isa/statement.h has it.
  /// Outputs come first. The last output of `asm goto` is the number of the successor that it goes to.
  std::vector<Binding> bindings;
  std::vector<std::string> clobbers;  ///< In lower case, with their braces.
};

/// `unique_id` is what `${:uid}` gives. Throws `Error`.
BoundAssembly bind_assembly(const llvm::CallBase& call, AssemblyDefinitions& definitions, unsigned unique_id,
                            Target target);

/// The registers that `{name}` stands for; none if it is something else, such as `{memory}`.
std::optional<isa::Tuple> registers_in_braces(llvm::StringRef code);

}  // namespace lanewise::frontend
