#pragma once

// Integer operations at any width, in terms of ir's at b32 and b64.

#include "frontend/common/emitter.h"

namespace lanewise::frontend {

/// How an integer is extended, and so whether it is read as unsigned or signed.
enum class Sign : bool { zero, extend };

/// The sign that `op` reads its operands with.
Sign sign_of(Op op);

Scalar integer_constant(Emitter& out, unsigned bits, int64_t value);
inline Scalar boolean(Emitter& out, Value value) { return out.scalar(value, kBool); }

/// The integer with the spare bits of its limbs cleared or filled with its sign. i1 becomes a b32.
Parts extended(Emitter& out, Scalar value, Sign sign);
/// Truncates or extends.
Scalar resize(Emitter& out, Scalar value, unsigned bits, Sign sign);

/// Any scalar's bits as b32 values. Bits past its width hold anything.
Parts scalar_to_dwords(Emitter& out, Scalar value);
Scalar scalar_from_dwords(Emitter& out, Parts dwords, Element element);

/// Arithmetic, logic, shifts, minima, maxima and saturating sums. The operands have one width.
Scalar integer_binary(Emitter& out, Op op, Scalar left, Scalar right, ir::InstFlags flags = {});
Value integer_compare(Emitter& out, ir::IntPredicate predicate, Scalar left, Scalar right);

/// Add, subtract, multiply, logic, shifts and divisions past 64 bits.
Scalar wide_binary(Emitter& out, Op op, Scalar left, Scalar right);
Value wide_compare(Emitter& out, ir::IntPredicate predicate, Scalar left, Scalar right);

/// Whether `result`, the wrapped value of an add, sub or mul, differs from the true one.
Value overflows(Emitter& out, Op op, Sign sign, Scalar left, Scalar right, Scalar result);
/// The largest or smallest integer of a width.
Scalar integer_limit(Emitter& out, unsigned bits, Sign sign, bool largest);
Scalar saturating_shift(Emitter& out, Sign sign, Scalar value, Scalar count);
/// `direction` is shl or lshr.
Scalar funnel_shift(Emitter& out, Op direction, Scalar high, Scalar low, Scalar count);
Scalar integer_abs(Emitter& out, Scalar value);
/// -1, 0 or 1.
Scalar three_way_compare(Emitter& out, Sign sign, Scalar left, Scalar right, unsigned bits);

Scalar population_count(Emitter& out, Scalar value);
/// `end` is leading_zeros or trailing_zeros.
Scalar count_zeros(Emitter& out, Op end, Scalar value, bool may_be_zero);
/// `op` is bit_reverse, or byte_permute to reverse bytes.
Scalar reverse(Emitter& out, Op op, Scalar value);

}  // namespace lanewise::frontend
