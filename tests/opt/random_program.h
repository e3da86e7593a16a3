#pragma once

#include "ir/module.h"

namespace lanewise::test {

struct ProgramShape {
  unsigned blocks = 1;
  unsigned statements = 10;  ///< The most in one block.
  unsigned memory_percent = 10;
  unsigned calls = 0;  ///< With 0 the code is the kernel's own; otherwise a callee's.
};

/// A kernel that ends, made without folding: integer arithmetic that favours edge cases, accesses that
/// often overlap, private variables, and control flow of any shape.
ir::Module random_program(uint64_t seed, const ProgramShape& shape);

}  // namespace lanewise::test
