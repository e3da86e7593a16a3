#pragma once

#include "judge.h"

namespace lanewise::random {

/// Cuts down a program for as long as it fails in the same way, and updates the verdict.
void shrink(Program& program, Verdict& verdict);

}  // namespace lanewise::random
