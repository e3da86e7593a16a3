#pragma once

// bfloat16 and the 8-bit floats of Micikevicius et al., "FP8 Formats for Deep Learning" (2022). SPIR-V has no
// arithmetic on them, so the translator holds each as an unsigned integer of its width.

#include "frontend/common/emit_rounding.h"

namespace lanewise::frontend::spirv {

enum class Encoding : uint8_t { plain, bfloat, e4m3, e5m2 };

/// To a float, exactly.
Value widen_small_float(Emitter& out, Encoding encoding, Value bits);

/// From a float, in integer arithmetic: the wave's float mode has no bearing, and a constant gives a
/// constant. What is too large gives the largest number if `saturates`, and otherwise infinity, or NaN in
/// E4M3.
Value narrow_to_small_float(Emitter& out, Encoding encoding, Value single, Rounding rounding, bool saturates);

/// Whether a result of that is neither infinite nor NaN.
bool is_finite(Encoding encoding, uint32_t bits);

}  // namespace lanewise::frontend::spirv
