#pragma once

#include <string>
#include <vector>

#include "helpers.h"

namespace lanewise::isa {

/// What llvm-mc made of one line.
struct Reply {
  std::string text;  ///< Or its complaint.
  Code code;         ///< Empty if it complained.
};

/// LLVM has two syntaxes for 16-bit operands from gfx11 on: `v1.l`, and `v1`.
enum class Halves : uint8_t { named, implied };

/// Each runs llvm-mc once, and gives a reply for each input.
std::vector<Reply> llvm_assemble(const std::vector<std::string>& lines, Target target,
                                 Halves halves = Halves::named);
std::vector<Reply> llvm_disassemble(const std::vector<Code>& codes, Target target);

}  // namespace lanewise::isa
