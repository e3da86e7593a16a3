#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// Shrinks instructions: commutes operands, or picks a two-address or literal form, where the registers that
/// an allocated instruction got allow a 32-bit encoding.
/// Needs: allocated code without waterfalls. Before gfx10 it is what makes an instruction with a literal
///        encodable.
/// Costs: linear.
void shorten_encodings(mir::Function& fn);

}  // namespace lanewise::codegen
