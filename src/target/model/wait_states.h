#pragma once

// The hazards that wait states resolve, apart from those of the matrix cores. Each instruction issued is one
// wait state, and s_nop N is N + 1. A name in brackets is the function of LLVM's GCNHazardRecognizer.cpp that
// has the same count. docs/waits-and-hazards.md says where we apply one more widely.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

/// The wait states that must lie between two instructions; 0 where the hardware interlocks them.
struct WaitStates {
  // After the VALU writes an SGPR, VCC or exec.
  uint8_t sgpr_to_memory = 0;       ///< Vector memory reads it [checkVMEMHazards]. The longest of these.
  uint8_t sgpr_to_lane_select = 0;  ///< It names the lane of v_readlane or v_writelane [checkRWLaneHazards].
  uint8_t sgpr_to_valu = 0;         ///< Any VALU instruction reads it [checkVALUHazards].
  uint8_t vcc_to_div_fmas = 0;      ///< [checkDivFMasHazards]
  uint8_t exec_to_dpp = 0;          ///< [checkDPPHazards]
  uint8_t exec_to_mfma = 0;         ///< [checkMAIHazards90A] llc 22 gives a permlane the same.
  uint8_t exec_to_lane_access = 0;  ///< v_readlane, v_readfirstlane or v_writelane [checkVALUHazards].

  // After a VGPR is written.
  uint8_t vgpr_to_dpp = 0;  ///< By the VALU or a load [checkDPPHazards]. llc 22 gives a permlane the same.
  /// The VALU uses a transcendental or partial result, or one lane of any result [checkVALUHazards].
  uint8_t forwarding = 0;

  /// The VALU overwrites the data of a store of more than 8 bytes [checkVALUHazardsHelper].
  uint8_t wide_store_to_overwrite = 0;
  /// The SALU writes M0, and a load into LDS, a message, s_movrel or ds_*_addtid reads it
  /// [checkReadM0Hazards].
  uint8_t m0_to_reader = 0;
  /// s_setreg, then s_getreg or s_setreg of that register [checkGetRegHazards, checkSetRegHazards].
  uint8_t setreg_to_access = 0;
  /// An atomic, then s_denorm_mode [checkFPAtomicToDenormModeHazard, which has it for float atomics].
  uint8_t atomic_to_denorm_mode = 0;

  /// The most that one s_nop gives. It reads only the low bits of its immediate [getSNopBits, in
  /// GCNSubtarget.h].
  uint8_t longest_nop = 16;
};

const WaitStates& wait_states(Target target);

}  // namespace lanewise::model
