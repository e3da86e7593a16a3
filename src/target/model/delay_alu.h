#pragma once

// The immediate of s_delay_alu. It names what one instruction depends on, and may do so for a second that
// follows soon. The isa tests compare its fields and their names with llvm-mc's.

#include <cstdint>

namespace lanewise::model::delay_alu {

inline constexpr unsigned kIdBits = 4;
inline constexpr unsigned kSkipShift = kIdBits;  ///< How many instructions later the second one is.
inline constexpr unsigned kSkipBits = 3;
inline constexpr unsigned kSecondIdShift = kSkipShift + kSkipBits;
inline constexpr unsigned kMaxSkip = 5;

/// The ids for one pipeline. The first names its latest instruction, and the next ones earlier instructions.
struct Ids {
  uint8_t first;
  uint8_t count;
};

inline constexpr Ids kValuIds{.first = 1, .count = 4};            ///< VALU_DEP_1 to VALU_DEP_4.
inline constexpr Ids kTranscendentalIds{.first = 5, .count = 3};  ///< TRANS32_DEP_1 to TRANS32_DEP_3.
inline constexpr Ids kSaluIds{.first = 9, .count = 3};  ///< SALU_CYCLE_1 to _3, which count cycles instead.

}  // namespace lanewise::model::delay_alu
