#pragma once

// What holds when a kernel's waves start (AMDGPUUsage, "Initial Kernel Execution State").

#include <cstdint>

namespace lanewise::model {

/// In work-items. A kernel that names no limit must be able to launch with this many.
inline constexpr uint32_t kMaxGroupSize = 1024;

/// With `Feature::packed_work_item_ids`, and in a call, one VGPR holds the three ids in this many bits each.
inline constexpr unsigned kWorkItemIdBits = 10;
static_assert(kMaxGroupSize <= 1U << kWorkItemIdBits);

/// The SGPRs that the dispatch fills, preloaded arguments included.
inline constexpr unsigned kMaxUserSgprs = 16;

/// The alignments that code may rely on.
inline constexpr unsigned kKernargAlign = 16;
inline constexpr unsigned kDispatchPacketAlign = 4;

/// With `Feature::group_ids_in_trap_registers`: x is in ttmp9, and y and z are the halves of ttmp7.
inline constexpr unsigned kGroupIdXTrapRegister = 9;
inline constexpr unsigned kGroupIdYzTrapRegister = 7;

/// Likewise, the wave's number in its work-group is bits 25 to 29 of ttmp8.
inline constexpr unsigned kWaveIdTrapRegister = 8;
inline constexpr unsigned kWaveIdShift = 25;
inline constexpr unsigned kWaveIdBits = 5;

}  // namespace lanewise::model
