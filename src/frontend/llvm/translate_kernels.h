#pragma once

#include "frontend/llvm/reader.h"
#include "frontend/llvm/translator.h"

namespace lanewise::frontend {

/// Reads and translates the kernels, which are the functions that `symbols` has numbered so far, and adds
/// them to `module`. An LLVM context serves one thread, so each further thread reads `input` for itself.
/// The result, and what it adds to `causes`, does not depend on the number of threads.
IdVector<ir::FunctionId, Summary> translate_kernels(const std::string& input, Reader& reader,
                                                    Symbols& symbols, ir::Module& module,
                                                    const LlvmOptions& options, Causes& causes);

}  // namespace lanewise::frontend
