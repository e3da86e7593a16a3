#pragma once

// What the instruction fetch asks of the code's layout.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

/// Of a kernel's first instruction (AMDGPUUsage, "Kernel Descriptor").
inline constexpr unsigned kEntryAlign = 256;

/// A branch's offset is signed, and counts dwords from the next instruction.
inline constexpr unsigned kBranchOffsetBits = 16;

/// The most memory instructions in a clause. LLVM's max-hard-clause-length is this or more on every processor
/// that has s_clause.
inline constexpr unsigned kMaxClauseLength = 32;

/// The padding after the last instruction of a code object, into which the instruction cache may prefetch.
struct CodePadding {
  bool is_nops = false;     ///< s_nop, for want of s_code_end.
  uint32_t line_bytes = 0;  ///< Of the instruction cache. The padding first fills the last line.
  uint32_t lines = 0;       ///< The whole lines after that.
};

/// All zeros where none is needed.
CodePadding code_padding(Target target);

}  // namespace lanewise::model
