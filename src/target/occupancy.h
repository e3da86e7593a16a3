#pragma once

#include "target/target.h"

namespace lanewise {

/// The SIMDs over which a work-group's waves spread, and the LDS that the work-groups on them share. CU mode
/// halves both.
unsigned simds_per_group(Target target);
unsigned shared_lds_bytes(Target target);

/// `target` in these modes.
inline Target with_modes(Target target, Modes modes) {
  target.modes = modes;
  return target;
}

/// The registers that a wave takes from the vector file.
unsigned vector_file_use(Target target, unsigned vgprs, unsigned agprs);

/// The waves that one SIMD can hold, given a kernel's `vector_file_use`, static LDS and largest work-group.
unsigned waves_per_simd(Target target, unsigned vgprs, unsigned lds_bytes, unsigned group_size);

/// The largest `vector_file_use` with which `waves` waves fit on one SIMD.
unsigned vgprs_for_waves(Target target, unsigned waves);

/// The SGPRs that the hardware takes above the numbered ones: VCC, flat scratch and the XNACK mask.
unsigned extra_sgprs(Target target, bool uses_vcc, bool uses_flat_scratch);

/// The most SGPRs, the extra ones included, with which `waves` waves fit on one SIMD.
unsigned sgprs_for_waves(Target target, unsigned waves);

/// The waves that each SIMD must hold for a work-group of this size to launch.
unsigned waves_to_launch(Target target, unsigned group_size);

}  // namespace lanewise
