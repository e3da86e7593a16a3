#pragma once

// Each of these adds to the routine's findings, at most one for an instruction.

#include "check/routine.h"

namespace lanewise::check {

/// Registers that are touched while a load may still write them, and accesses that must be over by now.
void check_waits(Routine& routine);

/// Sequences that the hardware does not interlock.
void check_hazards(Routine& routine);

/// What is wrong with an instruction by itself: overlapping operands, or masks of the other wave size.
void check_operands(Routine& routine);

/// A kernel's descriptor against its metadata, its code and that of the functions it calls directly.
/// `all` is by rising address.
void check_descriptor(Routine& kernel, std::span<const Routine> all);

}  // namespace lanewise::check
