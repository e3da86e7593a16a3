#pragma once

// Float operations that are more than one of ir's. bfloat is computed as float and rounded.

#include "frontend/common/emit_integers.h"

namespace lanewise::frontend {

/// A float of an IEEE format that holds `value` exactly.
Scalar float_constant(Emitter& out, Element element, double value);

Scalar convert_float(Emitter& out, Scalar value, Element to);
/// A bfloat as a float; any other value as it is.
inline Scalar promote_bfloat(Emitter& out, Scalar value) {
  return value.element.kind == Kind::bfloat ? convert_float(out, value, kFloat) : value;
}

/// Without `saturate`, a value out of range gives what llc's code does: see docs/undefined-values.md.
Scalar float_to_integer(Emitter& out, Scalar value, unsigned bits, Sign sign, bool saturate);
Scalar integer_to_float(Emitter& out, Scalar value, Sign sign, Element to);
/// The same two, past 64 bits.
Scalar float_to_wide_integer(Emitter& out, Scalar value, unsigned bits, Sign sign, bool saturate);
Scalar wide_integer_to_float(Emitter& out, Scalar value, Sign sign, Element to);

/// One of ir's operations on up to three floats of the result's type.
Scalar float_operation(Emitter& out, Op op, std::span<const Scalar> operands, ir::InstFlags flags,
                       ir::Payload payload = {});
/// fneg, fabs, fadd, fsub, fmul or fma on pairs of halves; none for other operations.
bool has_packed_form(Op op);
Value packed_operation(Emitter& out, Op op, Parts operands, ir::InstFlags flags);

enum class NanRule : bool { ignore, propagate };
/// `op` is fmin or fmax.
Scalar float_min_max(Emitter& out, Op op, NanRule rule, Scalar left, Scalar right, ir::InstFlags flags);

/// `mask` is that of `llvm.is.fpclass`, which is also the hardware's.
Value float_class(Emitter& out, Scalar value, Value mask);
Scalar float_ldexp(Emitter& out, Scalar value, Scalar exponent, ir::InstFlags flags);
Scalar float_exponent(Emitter& out, Scalar value, unsigned bits);
Scalar integer_power(Emitter& out, Scalar base, Scalar exponent, ir::InstFlags flags);
/// The hardware's old product, in which zero times anything is zero.
Scalar legacy_product(Emitter& out, Scalar left, Scalar right);

}  // namespace lanewise::frontend
