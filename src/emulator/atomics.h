#pragma once

#include "emulator/signature.h"

namespace lanewise::emulator {

/// What an atomic leaves in memory, in every address space.
struct AtomicRow {
  std::string_view name;
  u64 (*update)(u64 old, u64 first, u64 second);
  unsigned operands;
};

/// By the words of its mnemonic, such as "min" and "i32". Null if there is none.
const AtomicRow* find_atomic(std::string_view operation, std::string_view type);

}  // namespace lanewise::emulator
