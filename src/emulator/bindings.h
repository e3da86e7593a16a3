#pragma once

// Matches a launch's arguments with the kernel's parameters, and turns a count of groups into sizes.

#include "emulator/emulator.h"
#include "target/abi.h"

namespace lanewise::emulator {

/// What one explicit argument of the kernel gets.
struct Binding {
  /// Concatenated. Only a by-value parameter may have several, and a buffer among them gives its address.
  std::vector<Argument*> pieces;
  /// The value if there are no pieces: a buffer's size, or 0 for an element of a descriptor array that is
  /// left unbound.
  uint64_t implied = 0;
};

/// One for each explicit argument, in the kernel's order. Throws `UsageError`.
std::vector<Binding> bind_arguments(const KernelSignature& signature, Launch& launch);

/// Turns `Launch::groups`, if it is set, into global and local sizes. Throws `UsageError`.
void resolve_sizes(const KernelSignature& signature, Launch& launch);

}  // namespace lanewise::emulator
