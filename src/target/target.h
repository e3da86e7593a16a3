#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/flags.h"

namespace lanewise {

/// A column of the instruction table: processors that share encodings.
enum class Generation : uint8_t { gfx7, gfx8, gfx9, gfx10, gfx11, gfx12 };

/// What a pass may ask of a processor. No pass tests a processor's name.
enum class Feature : uint8_t {
  wave32,
  accumulator_registers,
  packed_work_item_ids,  ///< All three ids arrive in v0, ten bits each.
  vop3_literal,
  dual_issue,
  scalar_float,
  float_atomic_add,      ///< For b32 in global and flat memory, with the old value and with denormals.
  user_sgpr_init16_bug,  ///< A wave32 kernel must enable at least 16 user and system SGPRs.
  mad64_overlap_bug,     ///< The result of v_mad_u64_u32 and v_mad_i64_i32 may not overlap a factor.
  privileged_trap_bug,   ///< s_trap 2 does nothing in a privileged wave.
  trans_use_hazard,
  partial_forwarding_hazard,
  mask_write_hazard,
  cmpx_permlane_hazard,
  wmma_hazard,
};
using Features = Flags<Feature, uint64_t>;

struct Processor {
  std::string_view name;
  Generation generation;
  uint8_t elf_machine;  ///< EF_AMDGPU_MACH_*.
  Features features;
  uint16_t sgprs;  ///< Numbered SGPRs that a wave can address; VCC comes after them.
  uint16_t vgprs;
  uint16_t wave32_vgprs_per_simd;  ///< Wave64 halves this and the granule.
  uint8_t wave32_vgpr_granule;
  uint8_t max_waves_per_simd;
  uint8_t simds_per_group;  ///< The SIMDs over which one work-group's waves spread.
  uint8_t constant_bus_reads;
  uint8_t global_offset_bits;  ///< Of the signed offset in global and scratch instructions.
  uint8_t scalar_offset_bits;  ///< Of the signed offset in scalar loads.
  uint32_t max_group_lds_bytes;
  uint32_t shared_lds_bytes;  ///< What the work-groups on `simds_per_group` SIMDs share.
  uint32_t max_wave_scratch_bytes;
};

std::span<const Processor> processors();

/// Throws `UsageError`, naming the nearest known processor, if there is none of this name.
const Processor& processor_named(std::string_view name);

/// Null if no known processor has this EF_AMDGPU_MACH value.
const Processor* processor_with_elf_machine(unsigned machine);

/// A processor in one wave size.
struct Target {
  const Processor* processor = nullptr;
  uint8_t wave_size = 0;

  bool has(Feature feature) const { return processor->features.has(feature); }
  Generation generation() const { return processor->generation; }
  unsigned lane_mask_dwords() const { return wave_size / 32; }
};

}  // namespace lanewise
