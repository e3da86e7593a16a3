#pragma once

#include "target/target.h"

namespace lanewise {

/// The waves that one SIMD can hold, given a kernel's VGPRs, static LDS and largest work-group.
unsigned waves_per_simd(Target target, unsigned vgprs, unsigned lds_bytes, unsigned group_size);

/// The most VGPRs with which `waves` waves fit on one SIMD.
unsigned vgprs_for_waves(Target target, unsigned waves);

/// The waves that each SIMD must hold for a work-group of this size to launch.
unsigned waves_to_launch(Target target, unsigned group_size);

}  // namespace lanewise
