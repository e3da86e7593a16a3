#pragma once

// The SGPRs that a wave is given beyond the numbered ones (AMDGPUUsage, GRANULATED_WAVEFRONT_SGPR_COUNT).

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

/// VCC, the XNACK mask and flat scratch lie in that order, so a wave that uses one is given those before it
/// too.
struct SpecialSgprs {
  // The SGPRs up to the end of each; 0 where it is not kept in SGPRs.
  uint8_t vcc = 2;
  uint8_t xnack_mask = 0;
  uint8_t flat_scratch = 0;
  uint8_t budget_granule = 1;  ///< A wave's share of the file is rounded down to a multiple of this.
  /// llvm-mc refuses a kernel whose numbered and special SGPRs together pass the limit for the numbered ones.
  bool assembler_counts_them = false;
};

inline constexpr PerGeneration<SpecialSgprs> kSpecialSgprs{{
    {Generation::gfx7, {.flat_scratch = 4, .budget_granule = 8, .assembler_counts_them = true}},
    {Generation::gfx8, {.xnack_mask = 4, .flat_scratch = 6}},
    {Generation::gfx9, {.xnack_mask = 4, .flat_scratch = 6}},
    {Generation::gfx10, {}},
    {Generation::gfx11, {}},
    {Generation::gfx12, {}},
}};

inline const SpecialSgprs& special_sgprs(Target target) { return kSpecialSgprs[target.generation()]; }

}  // namespace lanewise::model
