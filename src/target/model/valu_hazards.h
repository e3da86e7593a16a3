#pragma once

// How long the hazards last that s_waitcnt_depctr resolves. Each count is the most instructions that can lie
// between the two with the hazard still there. The counts are those of LLVM's GCNHazardRecognizer.cpp.

namespace lanewise::model {

// `Feature::trans_use_hazard`: from a transcendental to a reader of its result (fixVALUTransUseHazard).
inline constexpr unsigned kTransUseValus = 5;
inline constexpr unsigned kTransUseTranscendentals = 1;

// `Feature::partial_forwarding_hazard` (fixVALUPartialForwardingHazard). One VGPR is written, then the SALU
// writes exec, then a second VGPR is written, and then an instruction reads both.
inline constexpr unsigned kPartialForwardingValusBetweenWrites = 2;
inline constexpr unsigned kPartialForwardingValusToReader = 4;

}  // namespace lanewise::model
