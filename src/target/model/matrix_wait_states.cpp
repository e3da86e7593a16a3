#include "target/model/matrix_wait_states.h"

// Function names are those of LLVM's GCNHazardRecognizer.cpp. "Table 37" is in section 7.5 of AMD's CDNA3
// (MI300) ISA guide, "Dependency Resolution: Required Independent Instructions".

namespace lanewise::model {
namespace {

using enum MatrixCore;
using enum MfmaPipe;

/// The result can be read or overwritten after `states` wait states, whatever does so.
constexpr MfmaWaitStates ready_after(unsigned states, MfmaWaitStates rest) {
  rest.a_or_b = rest.valu_read = rest.memory_read = rest.overwrite = states;
  return rest;
}

/// checkMAIHazards908. Only v_accvgpr_read and v_accvgpr_write reach the result, which is in AGPRs.
MfmaWaitStates on_cdna1(unsigned passes) {
  return {.overlapping_c = 2,
          .a_or_b = 4,
          .valu_read = passes + 2,
          .memory_read = passes + 2,
          .overwrite = passes - 1,
          .overwrite_c = passes > 3 ? passes - 3 : 0};
}

/// checkMAIHazards90A and checkMAIVALUHazards.
MfmaWaitStates xdl_on_cdna2(unsigned passes, MfmaPipe next) {
  return ready_after(passes + 3,
                     {.overlapping_c = next == dgemm ? passes + 1 : passes, .overwrite_c = passes - 1});
}

/// Table 37, "XDL Write VGPR" and "XDL/SMFMA Read VGPR SrcC".
MfmaWaitStates xdl_on_cdna3(unsigned passes) {
  return ready_after(
      passes + 3, {.chained = passes == 2 ? 2U : 0U, .overlapping_c = passes + 1, .overwrite_c = passes - 1});
}

/// One more than CDNA3 in most cases, as llc 22 has it for gfx950.
MfmaWaitStates xdl_on_cdna4(unsigned passes, MfmaPipe next) {
  MfmaWaitStates states = xdl_on_cdna3(passes);
  if (passes != 2 || next == xdl) ++states.overlapping_c;
  return passes == 2 ? states : ready_after(states.valu_read + 1, states);
}

/// Table 37, "SGEMM Write VGPR". The guide has 0 for a chain of two passes, where checkMAIHazards90A has 2.
MfmaWaitStates on_sgemm(unsigned passes) {
  return ready_after(passes + 2, {.chained = passes == 2 ? 2U : 0U, .overlapping_c = passes});
}

/// Table 37, "V_MFMA_4x4x4_F64" and "V_MFMA_16x16x4_F64"; checkMAIHazards90A and checkMAIVALUHazards have the
/// same for CDNA2. The larger product takes eight more passes on CDNA4, and llc 22 waits that much longer
/// before the VALU or an MFMA reads it. We do so before it is overwritten too.
MfmaWaitStates on_dgemm(MatrixCore core, unsigned passes, MfmaPipe next) {
  constexpr MfmaWaitStates k4x4{
      .chained = 4, .overlapping_c = 4, .a_or_b = 6, .valu_read = 6, .memory_read = 9, .overwrite = 6};
  constexpr MfmaWaitStates k16x16{
      .overlapping_c = 9, .a_or_b = 11, .valu_read = 11, .memory_read = 18, .overwrite = 11};
  constexpr MfmaWaitStates k16x16OnCdna4{
      .overlapping_c = 17, .a_or_b = 19, .valu_read = 19, .memory_read = 18, .overwrite = 19};
  MfmaWaitStates states = passes == 4 ? k4x4 : core == cdna4 ? k16x16OnCdna4 : k16x16;
  if (next == xdl) states.overlapping_c = 0;
  return states;
}

/// Code for gfx9-4-generic also runs on gfx950, so it waits as long as that needs (docs/errata.md).
MatrixCore slowest_core(const Processor& processor) {
  return processor.generic_version != 0 && processor.matrix_core == cdna3 ? cdna4 : processor.matrix_core;
}

constexpr MatrixCoreHazards kNoCore;

/// checkMAIHazards908 and checkMAILdStHazards.
constexpr MatrixCoreHazards kCdna1{.valu_to_mfma = 2,
                                   .agpr_copies_use_core = true,
                                   .agpr_write_to_c = 1,
                                   .agpr_write_to_other = 3,
                                   .agpr_read_to_memory = 2,
                                   .valu_to_memory = 2};

/// checkMAIHazards90A and checkMAIVALUHazards.
constexpr MatrixCoreHazards kCdna2{.valu_to_mfma = 2,
                                   .dot_to_other = 3,
                                   .dgemm_to_f64_fma = 2,
                                   .dgemm_breaks_interlock = true,
                                   .valu_to_memory = 2};

/// The first two rows of Table 37, and checkMAIVALUHazards.
constexpr MatrixCoreHazards kCdna3{.valu_to_mfma = 2, .dot_to_other = 3, .dgemm_to_f64_fma = 2};

}  // namespace

MfmaWaitStates mfma_wait_states(Target target, MfmaPipe pipe, unsigned passes, MfmaPipe next) {
  const MatrixCore core = slowest_core(*target.processor);
  if (pipe == dgemm) return on_dgemm(core, passes, next);
  if (pipe == sgemm) return on_sgemm(passes);
  switch (core) {
    case none: break;
    case cdna1: return on_cdna1(passes);
    case cdna2: return xdl_on_cdna2(passes, next);
    case cdna3: return xdl_on_cdna3(passes);
    case cdna4: return xdl_on_cdna4(passes, next);
  }
  return {};
}

const MatrixCoreHazards& matrix_core_hazards(Target target) {
  switch (target.processor->matrix_core) {
    case none: break;
    case cdna1: return kCdna1;
    case cdna2: return kCdna2;
    case cdna3:
    case cdna4: return kCdna3;
  }
  return kNoCore;
}

}  // namespace lanewise::model
