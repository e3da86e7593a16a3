#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/flags.h"
#include "target/feature.h"
#include "target/generation.h"

namespace lanewise {

/// A group of instructions that only some processors of a generation have. See target/extension.h.
enum class Extension : uint8_t;
using Extensions = Flags<Extension, uint64_t>;

/// The design of the matrix (MFMA) unit, which decides each instruction's passes and hazards.
enum class MatrixCore : uint8_t { none, cdna1, cdna2, cdna3, cdna4 };

/// One row of processors.cpp.
struct Processor {
  std::string_view name;
  Generation generation;
  uint8_t elf_machine;      ///< EF_AMDGPU_MACH_*.
  uint8_t generic_version;  ///< 0 unless it is a generic target, whose code runs on a whole family.
  Features features;
  Extensions extensions;
  MatrixCore matrix_core;
  uint16_t sgprs;                  ///< Numbered SGPRs that a wave can address; VCC comes after them.
  uint16_t vgprs;                  ///< And as many AGPRs, where there are any.
  uint16_t wave32_vgprs_per_simd;  ///< Wave64 halves this and the granule.
  uint8_t wave32_vgpr_granule;
  uint16_t sgprs_per_simd;  ///< 0 where SGPRs do not limit occupancy.
  uint8_t max_waves_per_simd;
  uint8_t simds_per_group;     ///< The SIMDs over which one work-group's waves spread.
  uint8_t constant_bus_reads;  ///< The distinct SGPRs and literals that one VALU instruction may read.
  // Passes ask model/memory_limits.h for the ranges that these three give.
  uint8_t global_offset_bits;  ///< Of the signed offset in global and scratch instructions; 0 without them.
  /// Scalar loads reach the byte offsets of this many signed bits, but no negative ones before gfx9.
  uint8_t scalar_offset_bits;
  uint8_t buffer_offset_bits;  ///< Unsigned.
  uint32_t max_group_lds_bytes;
  uint32_t shared_lds_bytes;  ///< What the work-groups on `simds_per_group` SIMDs share.
  uint32_t max_wave_scratch_bytes;
};

std::span<const Processor> processors();

/// Throws `UsageError`, naming the nearest known processor, if there is none of this name.
const Processor& processor_named(std::string_view name);

/// Null if no known processor has this EF_AMDGPU_MACH value.
const Processor* processor_with_elf_machine(unsigned machine);

/// A setting of a target id. Code for `any` runs whether it is on or off.
enum class Setting : uint8_t { any, off, on };

/// What target features may ask of one function.
enum class Mode : uint8_t {
  cu_mode,         ///< A work-group runs on one compute unit of a WGP, so its waves share an L0 cache.
  tg_split,        ///< A work-group's waves may run on different compute units.
  precise_memory,  ///< Each access is awaited at once, so that a fault stops the wave at its cause.
  no_packed_f32,
  drains_at_barriers,  ///< Every access is awaited before a barrier, as on processors that need that.
};
using Modes = Flags<Mode, uint8_t>;

/// A processor in one wave size.
struct Target {
  const Processor* processor = nullptr;
  uint8_t wave_size = 0;
  Setting xnack = Setting::any;
  Setting sramecc = Setting::any;
  bool addr64_for_global = false;  ///< Global memory is reached by buffer instructions, not by flat ones.
  Modes modes;  ///< A function's own; in a module's target, those that the options ask for.

  bool has(Feature feature) const { return processor->features.has(feature); }
  Generation generation() const { return processor->generation; }
  bool in_range(Generation first, Generation last) const {
    return lanewise::in_range(generation(), first, last);
  }
  unsigned lane_mask_dwords() const { return wave_size / 32; }

  /// A memory instruction may be issued again after a page fault.
  bool may_replay() const { return has(Feature::xnack) && xnack != Setting::off; }
  /// A load into half of a register may write the other half too.
  bool may_correct_sram() const { return has(Feature::sramecc) && sramecc != Setting::off; }
};

/// Such as gfx942:sramecc+:xnack-.
std::string target_id(Target target);

}  // namespace lanewise
