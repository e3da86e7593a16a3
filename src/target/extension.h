#pragma once

#include "target/target.h"

namespace lanewise {

/// Only the instruction table and target/model read these: a pass asks `isa::is_available`.
enum class Extension : uint8_t {
  unconditional,  ///< In no processor's list.
  // Of gfx9.
  mad_mix,
  deep_learning,    ///< Dot products, v_fmac_f32, v_fma_mix and v_xnor_b32.
  texture_filters,  ///< Gathers, and every sample but the plain one.
  before_cdna3,     ///< v_mad_f32 and its kin, images, and buffer_wbinvl1.
  cdna1,
  cdna2,
  cdna3,
  cdna4,
  early_mfma,  ///< The narrow bf16 and i8 products that CDNA3 dropped.
  l2_invalidate,
  fp8,
  xf32,
  // Of gfx11.
  rdna3_5,
};

}  // namespace lanewise
