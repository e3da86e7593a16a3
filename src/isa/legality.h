#pragma once

// Which instructions are legal. Private to the isa library.

#include "isa/layout.h"

namespace lanewise::isa {

/// Why an instruction has no encoding: `field` and `reason` make a sentence.
struct Violation {
  const char* reason = nullptr;
  Field field = Field::opcode;

  explicit operator bool() const { return reason != nullptr; }
};

/// `layout` is that of the instruction's row and form.
Violation find_violation(const Inst& inst, const Layout& layout, Target target);

/// What a memory format's fields cannot hold, beyond what the operands accept.
Violation memory_violation(const Inst& inst, const InstInfo& row, Target target);

}  // namespace lanewise::isa
