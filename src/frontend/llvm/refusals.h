#pragma once

// Translation goes on past what it refuses, to find every cause.

#include "frontend/llvm/reader.h"
#include "frontend/llvm/translator.h"
#include "support/causes.h"

namespace lanewise::frontend {

/// A function's or a variable's name, and its line if it has debug information.
Site site_of(const llvm::GlobalObject& symbol);

/// Reads and translates a function. One that is refused adds to `causes`, is left with only its
/// name, and has `Need::refused`. `symbols` still gets what it refers to.
Summary translate_function(Reader& reader, llvm::Function& source, ir::Function& fn, Symbols& symbols,
                           Target target, const LlvmOptions& options, Causes& causes);

/// Leaves only its name, so that no later pass looks at it.
void discard(ir::Function& fn);

}  // namespace lanewise::frontend
