#pragma once

#include "frontend/llvm/symbols.h"

namespace lanewise::frontend {

/// Adds to `symbols.locations` what belongs to no function: the name and the language of the compilation
/// unit, and with full debug information its global variables, types and imports.
/// Needs: every variable numbered.
void describe_units(const llvm::Module& module, Symbols& symbols);

}  // namespace lanewise::frontend
