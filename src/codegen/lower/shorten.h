#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Exchanges operands, or picks a two-address or literal form, where the registers that an allocated
/// instruction got allow a 32-bit encoding.
void shorten(const mir::Function& fn, mir::Inst& inst);

}  // namespace lanewise::codegen
