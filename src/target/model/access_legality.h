#pragma once

// Which memory accesses one instruction can make. The optimiser asks before it forms one, and legalisation
// splits the others.

#include <cstdint>

#include "target/access.h"
#include "target/model/memory_limits.h"

namespace lanewise::model {

/// The sizes of the loads and stores of whole dwords, widest first. Only scalar loads have the first two.
inline constexpr unsigned kDwordAccessBytes[] = {64, 32, 16, 12, 8, 4};

/// The hardware makes only naturally aligned accesses of up to this size indivisible.
inline constexpr unsigned kMaxAtomicBytes = 8;

/// Whether one instruction can load, or else store, this many bits with this space and alignment.
bool is_legal_access(const Target& target, unsigned bits, Access access, bool is_load);

/// Whether the instruction can add this constant to its address. Only an address that is not divergent can be
/// that of a scalar load.
bool fits_offset(const Target& target, Access access, int64_t offset, bool is_divergent);

}  // namespace lanewise::model
