#pragma once

// The expansions. Each takes a copy of an instruction and gives the value that replaces it.

#include "legalize/expand/expand_emitter.h"

namespace lanewise::legalize {

// expand_integer.cpp. The first is for b64 instructions and for saturation; the others take either width.
ir::Value expand_wide_integer(Emitter& e, const ir::Inst& inst);
bool has_saturation(const Target& target, ir::Type type);
ir::Value unsigned_high_product(Emitter& e, ir::Value a, ir::Value b);
ir::Value saturating_unsigned_sum(Emitter& e, ir::Value a, ir::Value b);
ir::Value magnitude(Emitter& e, ir::Value value);

// expand_division.cpp
ir::Value expand_division(Emitter& e, const ir::Inst& inst);

// expand_constant_division.cpp. The divisor is not 0. These give the quotient.
ir::Value divide_unsigned_by_constant(Emitter& e, ir::Value dividend, uint64_t divisor);
ir::Value divide_signed_by_constant(Emitter& e, ir::Value dividend, int64_t divisor);
ir::Value divide_exactly_by_constant(Emitter& e, ir::Value dividend, uint64_t divisor, bool is_signed);

// expand_float.cpp
/// Gives none if the division is to stay.
ir::Value expand_fdiv(Emitter& e, const ir::Inst& inst);
ir::Value expand_fsqrt(Emitter& e, const ir::Inst& inst);
ir::Value expand_frem(Emitter& e, const ir::Inst& inst);
ir::Value expand_fround(Emitter& e, const ir::Inst& inst);

// expand_transcendental.cpp
ir::Value expand_transcendental(Emitter& e, const ir::Inst& inst);

// expand_conversion.cpp
ir::Value expand_fconvert(Emitter& e, const ir::Inst& inst);
ir::Value expand_float_to_integer(Emitter& e, const ir::Inst& inst);
ir::Value expand_integer_to_float(Emitter& e, const ir::Inst& inst);
ir::Value expand_to_flat(Emitter& e, const ir::Inst& inst);
ir::Value expand_from_flat(Emitter& e, const ir::Inst& inst);

// expand_narrow.cpp
ir::Value widen_half(Emitter& e, const ir::Inst& inst);
ir::Value unpack_halves(Emitter& e, const ir::Inst& inst);
ir::Value expand_byte_permute(Emitter& e, const ir::Inst& inst);

// expand_atomic.cpp, for `atomic` and `compare_swap`.
bool is_selectable_atomic(const Target& target, const ir::Inst& inst);
ir::Value expand_atomic(Emitter& e, const ir::Inst& inst);

}  // namespace lanewise::legalize
