#pragma once

// The part of `expand` that deals with loads and stores.

#include "legalize/expand/expand_emitter.h"

namespace lanewise::legalize {

/// Whether selection takes a load, or else a store, of this type in one piece.
bool is_selectable_width(const Target& target, ir::Type type, Access access, bool is_load);

bool is_selectable_access(const Target& target, const ir::Function& fn, const ir::Inst& inst);

/// Splits a load or a store into the fewest pieces that selection takes, and makes an atomic one
/// of scratch memory plain. Gives the loaded value, or none for a store.
ir::Value legalize_access(Emitter& e, const ir::Inst& inst);

/// The hardware makes only naturally aligned accesses of up to 8 bytes indivisible.
bool can_be_atomic(ir::Type type, Access access);
[[noreturn]] void refuse_atomic(ir::Type type, Access access);

/// Whether the instruction can add this constant to its address, which may or may not differ between lanes.
bool fits_offset(const Target& target, ir::Access access, int64_t offset, bool varying);

}  // namespace lanewise::legalize
