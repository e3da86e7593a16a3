#pragma once

// Fields of an image resource that compiled code reads or changes. All are in one dword.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

inline constexpr unsigned kImageTypeDword = 3;
inline constexpr unsigned kImageTypeShift = 28;
inline constexpr uint32_t kImageType2dArray = 13;

/// Of LAST_LEVEL, in which a multisampled image has the logarithm of its samples.
inline unsigned image_samples_shift(Target target) {
  using enum Generation;
  static constexpr PerGeneration<unsigned> kShifts{
      {{gfx7, 16}, {gfx8, 16}, {gfx9, 16}, {gfx10, 16}, {gfx11, 16}, {gfx12, 15}}};
  return kShifts[target.generation()];
}
inline constexpr unsigned kImageSamplesBits = 4;

}  // namespace lanewise::model
