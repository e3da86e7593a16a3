#pragma once

// Operations on 8- and 16-bit integers that have instructions of their own. Those are no slower than the
// 32-bit ones, and give what llc's code does where the result is poison.

#include <optional>

#include "frontend/common/emit_packing.h"

namespace lanewise::frontend {

/// A signed minimum or maximum of shorts, which then need no extension; or none if `op` is neither, or is
/// probably uniform.
std::optional<Scalar> min_max_in_16_bits(Emitter& out, Op op, Scalar a, Scalar b);

/// A shift by a variable count, or none if `op` is no such shift. A shift that is probably uniform also gives
/// none, so that the scalar unit does it in 32 bits, unless `in_pairs` says that two can share one
/// instruction.
std::optional<Scalar> shift_in_16_bits(Emitter& out, Op op, Scalar value, Scalar count, bool in_pairs);

/// Whether `convert_pairs` takes this vector of floats.
bool converts_in_pairs(Target target, Shape shape);

/// From spread floats to packed 16-bit integers, saturating.
Parts convert_pairs(Emitter& out, Shape shape, Parts floats, Sign sign);

}  // namespace lanewise::frontend
