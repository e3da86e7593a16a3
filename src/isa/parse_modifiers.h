#pragma once

// Reads what follows an instruction's operands. Private to the isa library.

#include "isa/layout.h"
#include "isa/scanner.h"
#include "isa/spelling.h"

namespace lanewise::isa {

/// Whether an offset fits its field is for the encoder to say.
constexpr int64_t kOffsetLimit = INT32_MAX;

/// Puts the instruction in its SDWA form, with that form's defaults, unless it is in it.
void begin_sdwa(Inst& inst);

/// Reads one modifier into the instruction, and notes how it was written.
void read_modifier(Scanner& scanner, Inst& inst, Spelling& spelling, Target target);

}  // namespace lanewise::isa
