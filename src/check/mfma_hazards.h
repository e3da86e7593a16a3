#pragma once

#include <string_view>

#include "check/instruction.h"

namespace lanewise::check {

/// The wait states that must lie between two instructions, and the hazard that needs the most.
struct WaitStates {
  unsigned states = 0;
  std::string_view hazard;

  void raise(bool applies, unsigned to, std::string_view name) {
    if (applies && to > states) *this = {to, name};
  }
};

/// No MFMA needs more wait states than its passes plus this. The worst is a memory instruction that reads the
/// result of an f64 MFMA of 8 passes, which needs 18.
constexpr unsigned kMostStatesPastPasses = 10;

/// By the rules of a CDNA processor for MFMAs, AGPRs and dot products.
WaitStates mfma_wait_states(const Instruction& first, const Instruction& second, MatrixCore core);

}  // namespace lanewise::check
