#pragma once

#include "mir/function.h"
#include "object/image.h"

namespace lanewise::codegen {

/// Applies the errata and hazard rules to code that the encoder makes up itself.
using MakeSafe = void (*)(mir::Function&);

/// Lays a kernel's blocks out in order and encodes them. A block that only branches is bypassed, and no
/// branch goes to the next block. A branch too long for its offset goes through the first aligned SGPR pair
/// above those in use; if there is none, this throws `Error`.
/// Needs:  finished code, with SCC dead between blocks and each symbol's half after an s_getpc_b64 in its
///         block.
/// Leaves: the symbol complete but for its linkage and signature. Relocations name `symbol_index`.
/// Costs:  O(instructions).
object::Symbol encode_function(const mir::Function& fn, MakeSafe make_safe);

}  // namespace lanewise::codegen
