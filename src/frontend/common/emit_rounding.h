#pragma once

// Arithmetic in rounding modes other than to nearest.

#include "frontend/common/emit_floats.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend {

/// In the order of MODE.FP_ROUND's values.
enum class Rounding : uint8_t { nearest, up, down, toward_zero };

/// `field` names bits of MODE, as the immediate of s_getreg does.
Value read_mode(Emitter& out, int field);
void write_mode(Emitter& out, int field, Value bits);
/// The `Rounding` that the wave now has for this format, as a b32.
Value current_rounding(Emitter& out, Element element);

/// See `pin` in ir/ops.def.
Scalar pinned(Emitter& out, Scalar value);

/// Runs `compute` on up to three operands with the wave rounding to nearest, which the expansions of
/// division, roots and the like take for granted. Only a function whose mode is dynamic pays for that.
template <typename Compute>
Scalar rounding_to_nearest(Emitter& out, std::span<const Scalar> operands, Compute compute) {
  bool& is_dynamic = out.function().float_mode.is_dynamic;
  if (!is_dynamic) return compute(operands);
  const Value saved = read_mode(out, model::kRoundModeField);
  write_mode(out, model::kRoundModeField, out.b32(0));
  std::array<Scalar, 3> inside;
  std::ranges::transform(operands, inside.begin(), [&](Scalar operand) { return pinned(out, operand); });
  is_dynamic = false;  // What `compute` emits knows the mode.
  const Scalar result = pinned(out, compute(std::span<const Scalar>(inside).first(operands.size())));
  is_dynamic = true;
  write_mode(out, model::kRoundModeField, saved);
  return result;
}

/// Converts to a narrower float, whatever the wave's mode.
Scalar narrow_float(Emitter& out, Scalar value, Element to, Rounding rounding);

/// Each takes a `result` that is one of the two floats around the exact one, and gives the one that
/// `rounding`, a b32, asks for. With `Rounding::nearest` that is `result`.
Scalar reround_conversion(Emitter& out, Scalar result, Scalar exact, Value rounding);
Scalar reround_quotient(Emitter& out, Scalar result, Scalar dividend, Scalar divisor, Value rounding);
Scalar reround_root(Emitter& out, Scalar result, Scalar square, Value rounding);

}  // namespace lanewise::frontend
