#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lanewise {

/// What spilling and register allocation had to do, counted for statistics.
enum class Event : uint8_t {
  rematerializations,
  sgpr_spills_to_lanes,
  sgpr_spills_to_scratch,
  vgpr_spills_to_scratch,
  vgpr_spills_to_lds,
  vgpr_spills_to_agprs,
  reloads,
  far_slot_accesses,  ///< Past the range of an instruction's offset.
  spilled_phis,
  moves,
  compactions,
};

constexpr std::array<std::string_view, 11> kEventNames{"rematerializations",
                                                       "sgpr_spills_to_lanes",
                                                       "sgpr_spills_to_scratch",
                                                       "vgpr_spills_to_scratch",
                                                       "vgpr_spills_to_lds",
                                                       "vgpr_spills_to_agprs",
                                                       "reloads",
                                                       "far_slot_accesses",
                                                       "spilled_phis",
                                                       "moves",
                                                       "compactions"};

struct Events {
  std::array<uint32_t, kEventNames.size()> counts{};

  uint32_t& operator[](Event event) { return counts[static_cast<size_t>(event)]; }
  uint32_t operator[](Event event) const { return counts[static_cast<size_t>(event)]; }
};

}  // namespace lanewise
