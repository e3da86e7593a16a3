#pragma once

// The expansions. Each takes a copy of an instruction and gives the value that replaces it.

#include "ir/transform/emitter.h"

namespace lanewise::legalize {

// expand_integer.cpp. The first is for b64 instructions and for saturation; the others take either width.
ir::Value expand_wide_integer(ir::Emitter& e, const ir::Inst& inst);
bool has_saturation(const Target& target, ir::Type type);
ir::Value unsigned_high_product(ir::Emitter& e, ir::Value a, ir::Value b);
ir::Value saturating_unsigned_sum(ir::Emitter& e, ir::Value a, ir::Value b);
ir::Value magnitude(ir::Emitter& e, ir::Value value);

// expand_division.cpp
ir::Value expand_division(ir::Emitter& e, const ir::Inst& inst);

// expand_constant_division.cpp. The divisor is not 0. These give the quotient.
ir::Value divide_unsigned_by_constant(ir::Emitter& e, ir::Value dividend, uint64_t divisor);
ir::Value divide_signed_by_constant(ir::Emitter& e, ir::Value dividend, int64_t divisor);
ir::Value divide_exactly_by_constant(ir::Emitter& e, ir::Value dividend, uint64_t divisor, bool is_signed);

// expand_float.cpp
/// Gives none if the division is to stay.
ir::Value expand_fdiv(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_fsqrt(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_frem(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_fround(ir::Emitter& e, const ir::Inst& inst);

// expand_transcendental.cpp
ir::Value expand_transcendental(ir::Emitter& e, const ir::Inst& inst);

// expand_conversion.cpp
ir::Value expand_fconvert(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_float_to_integer(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_integer_to_float(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_to_flat(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_from_flat(ir::Emitter& e, const ir::Inst& inst);

// expand_narrow.cpp
ir::Value widen_half(ir::Emitter& e, const ir::Inst& inst);
ir::Value unpack_halves(ir::Emitter& e, const ir::Inst& inst);
ir::Value expand_byte_permute(ir::Emitter& e, const ir::Inst& inst);

// expand_memory.cpp, for `load` and `store`.
bool is_selectable_access(const Target& target, const ir::Function& fn, const ir::Inst& inst);
/// Splits an access into the fewest legal pieces, and makes an atomic one of scratch memory plain. Gives the
/// loaded value, or none for a store.
ir::Value expand_access(ir::Emitter& e, const ir::Inst& inst);
bool can_be_atomic(ir::Type type, Access access);
[[noreturn]] void refuse_atomic(ir::Type type, Access access);

// expand_atomic.cpp, for `atomic` and `compare_swap`.
bool is_selectable_atomic(const Target& target, const ir::Inst& inst);
ir::Value expand_atomic(ir::Emitter& e, const ir::Inst& inst);

}  // namespace lanewise::legalize
