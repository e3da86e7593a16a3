#pragma once

#include "check/routine.h"

namespace lanewise::check {

/// Finds the registers that M0 selects, for the `movrel` instructions and under the GPR index mode. Where an
/// interval analysis bounds the index, the instruction's operands become all the registers that it may reach,
/// so that the rules for waits and hazards cover them. Elsewhere they stay the registers that it names.
/// Misuse of the mode or of M0 goes into the findings.
/// Costs: one walk of code that has no indexing; otherwise a few, and O(registers) for each edge.
void resolve_indices(Routine& routine, const Classifier& classifier);

}  // namespace lanewise::check
