#pragma once

// The numbers of the messages, hardware registers and traps that compiled code uses. isa/immediates.cpp gives
// the first two their names and generations, which the isa tests compare with llvm-mc's.

namespace lanewise::model {

// For s_sendmsg, and from 128 for s_sendmsg_rtn.
inline constexpr unsigned kMessageInterrupt = 1;
inline constexpr unsigned kMessageDeallocVgprs = 3;
inline constexpr unsigned kMessageGetDoorbell = 128;
inline constexpr unsigned kMessageGetRealTime = 131;

// For s_getreg and s_setreg.
inline constexpr unsigned kHwRegMode = 1;
inline constexpr unsigned kHwRegTrapStatus = 3;
inline constexpr unsigned kHwRegUserExceptions = 18;
inline constexpr unsigned kHwRegFlatScratchLow = 20;  ///< The high half is the next one.
inline constexpr unsigned kHwRegShaderCycles = 29;
inline constexpr unsigned kHwRegShaderCyclesHigh = 30;

/// The width of SHADER_CYCLES without `Feature::wide_cycle_counter`.
inline constexpr unsigned kNarrowCycleCounterBits = 20;

/// The immediate of s_getreg and s_setreg: a register's number in six bits, the first bit in five, and the
/// width less one.
inline constexpr unsigned kHwRegIdMask = 0x3f;
constexpr int hardware_register_field(unsigned reg, unsigned first_bit = 0, unsigned bits = 32) {
  return static_cast<int>(reg | first_bit << 6 | (bits - 1) << 11);
}

/// MODE.FP_ROUND: two bits for f32, then two for f16 and f64. 0 is to nearest even, 1 up, 2 down and 3 toward
/// zero.
inline constexpr int kRoundModeField = hardware_register_field(kHwRegMode, 0, 4);

/// TRAPSTS.EXCP's bit for a memory violation, by which an interrupted GWS instruction shows.
inline constexpr int kMemoryViolationField = hardware_register_field(kHwRegTrapStatus, 8, 1);

/// MODE.FP_DENORM: two bits for f32, then two for f16 and f64.
inline constexpr int kDenormalModeField = hardware_register_field(kHwRegMode, 4, 4);

// For s_trap, as HSA's trap handler reads them (AMDGPUUsage, "Trap Handler ABI").
inline constexpr unsigned kTrapAbort = 2;
inline constexpr unsigned kTrapBreakpoint = 3;

// With which a wave does the handler's abort itself (LLVM's SIInstrInfo::insertSimulatedTrap).
inline constexpr unsigned kDoorbellIdMask = 0x3ff;       ///< Of what `kMessageGetDoorbell` gives.
inline constexpr unsigned kInterruptQueueAbort = 0x400;  ///< Joins that id in M0, for `kMessageInterrupt`.
inline constexpr unsigned kFatalHalt = 5;                ///< For s_sethalt.

}  // namespace lanewise::model
