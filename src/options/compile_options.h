#pragma once

// The options of a compile and of `explain` that the program and the library share. Each adds its own for
// input and output.

#include "driver/compile.h"
#include "explain/explain.h"
#include "options/parser.h"

namespace lanewise::options {

void add_compile_options(Parser& parser, CompileOptions& options);

/// Includes those of a compile.
void add_explain_options(Parser& parser, explain::Options& options);

}  // namespace lanewise::options
