#pragma once

// Sequences and tests that both the front ends and `legalize` need.

#include "ir/builder.h"
#include "support/bits.h"
#include "target/model/hidden_arguments.h"

namespace lanewise::ir {

// Of the IEEE formats of 16, 32 and 64 bits.
constexpr unsigned fraction_bits(unsigned bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }
constexpr uint64_t infinity_bits(unsigned bits) {
  return low_bits(bits - 1) & ~low_bits(fraction_bits(bits));
}
constexpr uint64_t quiet_bit(unsigned bits) { return uint64_t{1} << (fraction_bits(bits) - 1); }

/// Whether the value is no signalling NaN, whatever its operands are.
bool is_never_signaling(const Inst& inst);

/// A float as the nearest bfloat, in a b16.
Value round_to_bfloat(Builder& build, Value value);

/// The hardware drops a 64-bit flat atomic that lands in scratch.
bool is_lost_in_scratch(const Inst& inst);

/// Whether the function reads an aperture, or may once it is expanded.
bool may_read_aperture(const Function& fn);

/// The input that points to the apertures, where no register holds them.
inline std::optional<ImplicitInput> aperture_source(Target target, unsigned code_object_version) {
  if (target.has(Feature::aperture_registers)) return std::nullopt;
  return code_object_version == 4 ? ImplicitInput::queue_ptr : ImplicitInput::implicitarg_ptr;
}

/// `hidden_arguments` is the address of the first.
Value load_hidden_argument(Builder& build, Value hidden_arguments, model::Hidden which);

}  // namespace lanewise::ir
