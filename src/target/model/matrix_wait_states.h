#pragma once

// The wait states of CDNA's MFMA, dot product and AGPR instructions. An MFMA computes A * B + C, where C is
// the accumulator. matrix_wait_states.cpp gives each core's source.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

/// Where an MFMA runs, as AMD's guides name it. See `isa::is_xdl`.
enum class MfmaPipe : uint8_t { xdl, sgemm, dgemm };

/// The wait states from one MFMA to a later instruction.
struct MfmaWaitStates {
  // The later one is an MFMA that reads the result:
  unsigned chained = 0;  ///< as its C, in exactly these registers, and it has the same opcode and passes;
  unsigned overlapping_c = 0;  ///< as its C otherwise;
  unsigned a_or_b = 0;         ///< as its A or B, or as the indices of a sparse product.
  // It is another kind of instruction, which:
  unsigned valu_read = 0;    ///< reads the result in the VALU;
  unsigned memory_read = 0;  ///< reads it as a memory instruction;
  unsigned overwrite = 0;    ///< writes the result's registers;
  unsigned overwrite_c = 0;  ///< writes the registers of C, which the MFMA may still be reading.
};

/// For an MFMA of `passes` passes on `pipe`. `next` is the later MFMA's pipe, on which only `overlapping_c`
/// depends.
MfmaWaitStates mfma_wait_states(Target target, MfmaPipe pipe, unsigned passes, MfmaPipe next);

/// The hazards that do not depend on an MFMA's length. All are 0 or false without a matrix core.
struct MatrixCoreHazards {
  uint8_t valu_to_mfma = 0;  ///< The VALU writes a VGPR that an MFMA reads.
  /// A dot product writes a VGPR, and anything uses it but as the accumulator of the same opcode.
  uint8_t dot_to_other = 0;
  uint8_t dgemm_to_f64_fma = 0;  ///< Any f64 MFMA, then any v_fma_f64 or v_fmac_f64.

  /// v_accvgpr_write and v_accvgpr_read go through the matrix core, and have the three counts below.
  bool agpr_copies_use_core = false;
  uint8_t agpr_write_to_c = 0;      ///< v_accvgpr_write, then an MFMA reads that AGPR as its C.
  uint8_t agpr_write_to_other = 0;  ///< Any other read of that AGPR.
  uint8_t agpr_read_to_memory = 0;  ///< v_accvgpr_read, then a memory instruction reads its VGPR.

  /// A memory instruction waits by itself for a VGPR that the VALU writes, unless an f64 MFMA lies between
  /// them, or with `agpr_copies_use_core` an AGPR copy. It then needs `valu_to_memory` wait states in all.
  bool dgemm_breaks_interlock = false;
  uint8_t valu_to_memory = 0;
};

const MatrixCoreHazards& matrix_core_hazards(Target target);

}  // namespace lanewise::model
