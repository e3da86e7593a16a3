#pragma once

// Sequences and tests that both the front ends and `legalize` need.

#include "ir/builder.h"
#include "target/model/hidden_arguments.h"

namespace lanewise::ir {

/// A float as the nearest bfloat, in a b16.
Value round_to_bfloat(Builder& build, Value value);

/// The hardware drops a 64-bit flat atomic that lands in scratch.
bool is_lost_in_scratch(const Inst& inst);

/// Whether the function reads an aperture, or may once it is expanded.
bool may_read_aperture(const Function& fn);

/// `hidden_arguments` is the address of the first.
Value load_hidden_argument(Builder& build, Value hidden_arguments, model::Hidden which);

}  // namespace lanewise::ir
