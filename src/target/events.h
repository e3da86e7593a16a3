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
  kept_across_calls,  ///< Values that stay in registers, counted at each call.
  tail_jumps,
  deferred_saves,  ///< Prologues that only some paths run.
  packed_halves,   ///< Values that take only a part of a register.
  packed_bytes,
  half_moves,  ///< Those of `moves`, and on edges, that move such a value.
  byte_moves,
  spilled_halves,
  spilled_bytes,
  compacted_halves,  ///< Moved by a compaction.
  compacted_bytes,
};

constexpr std::array<std::string_view, 22> kEventNames{"rematerializations",
                                                       "sgpr_spills_to_lanes",
                                                       "sgpr_spills_to_scratch",
                                                       "vgpr_spills_to_scratch",
                                                       "vgpr_spills_to_lds",
                                                       "vgpr_spills_to_agprs",
                                                       "reloads",
                                                       "far_slot_accesses",
                                                       "spilled_phis",
                                                       "moves",
                                                       "compactions",
                                                       "kept_across_calls",
                                                       "tail_jumps",
                                                       "deferred_saves",
                                                       "packed_halves",
                                                       "packed_bytes",
                                                       "half_moves",
                                                       "byte_moves",
                                                       "spilled_halves",
                                                       "spilled_bytes",
                                                       "compacted_halves",
                                                       "compacted_bytes"};

struct Events {
  std::array<uint32_t, kEventNames.size()> counts{};

  uint32_t& operator[](Event event) { return counts[static_cast<size_t>(event)]; }
  uint32_t operator[](Event event) const { return counts[static_cast<size_t>(event)]; }
};

}  // namespace lanewise
