#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/flags.h"

namespace lanewise {

/// A column of the instruction table: processors that share encodings. CDNA is gfx9.
enum class Generation : uint8_t { gfx7, gfx8, gfx9, gfx10, gfx11, gfx12 };

/// What a pass may ask of a processor. No pass tests a processor's name. Whether an instruction exists is
/// asked of the instruction table.
enum class Feature : uint8_t {
  // Registers and arithmetic.
  wave32,
  accumulator_registers,
  unified_register_file,  ///< AGPRs follow the VGPRs in one file, and memory instructions reach them.
  aligned_vector_tuples,  ///< Tuples of VGPRs and AGPRs start at an even register.
  null_register,
  vop3_literal,
  inverse_two_pi_constant,
  arithmetic_16_bit,
  packed_16_bit,      ///< Packed maths, and op_sel on the 16-bit instructions that have only a long form.
  register_halves,    ///< Every 16-bit operand can name either half.
  tools_miss_halves,  ///< By default, LLVM 22 disassembles a half wrongly, except in packed instructions.
  packed_f32,
  add_without_carry,
  sdwa,
  dpp,
  dpp_broadcasts,  ///< And the shifts across the whole wave.
  dual_issue,
  scalar_float,
  ieee_mode,  ///< The mode register has the IEEE and DX10 clamp bits.

  // Memory.
  global_instructions,  ///< And offsets in flat ones.
  buffer_addr64,
  architected_scratch,  ///< The hardware sets up scratch. Without this it is reached through a resource.
  aperture_registers,   ///< Without them the apertures are read from the dispatch's data.
  lds_needs_m0,
  unaligned_global,  ///< Vector accesses to global memory and scratch need no alignment.
  images,
  scattered_image_addresses,  ///< NSA.
  float_atomic_add,           ///< For b32 in global and flat memory, with the old value and with denormals.
  store_counter,              ///< Stores count on vscnt, not on vmcnt.
  split_counters,             ///< A counter and a wait instruction for each kind of access.
  split_barriers,
  barrier_backs_off,  ///< s_barrier needs no wait before it.
  scope_cache_bits,   ///< sc0, sc1 and nt stand for glc, scc and slc.
  xnack,              ///< The target id has this setting.
  sramecc,            ///< Likewise.

  // The state at launch.
  packed_work_item_ids,  ///< All three ids arrive in v0, ten bits each.
  group_ids_in_trap_registers,
  argument_preload,

  // Faults of the hardware.
  user_sgpr_init16_bug,  ///< A wave32 kernel must enable at least 16 user and system SGPRs.
  mad64_overlap_bug,     ///< The result of v_mad_u64_u32 and v_mad_i64_i32 may not overlap a factor.
  privileged_trap_bug,   ///< s_trap 2 does nothing in a privileged wave.
  shift64_last_vgpr_bug,
  dual_issue_parity_bug,     ///< A pair may read two VGPRs through one port only if their parities differ.
  packed_fma_select_bug,     ///< v_pk_fma_f32 can drop the low sum if that half reads an upper element.
  dual_issue_overwrite_bug,  ///< A pair's X may not overwrite a source of its Y.
  dot_select_bug,            ///< A dot product may not choose the halves that it reads.
  byte_convert_bug,          ///< v_cvt_f32_fp8 and v_cvt_f32_bf8 are sound only with SDWA.
  wait_state_hazards,        ///< Dependences that a count of instructions or s_nop resolves, as up to gfx9.
  forwarding_hazards,  ///< More of those, on the results of transcendental, partial and scalar VALU writes.
  trans_use_hazard,
  partial_forwarding_hazard,
  mask_write_hazard,
  cmpx_permlane_hazard,
  wmma_hazard,
  sgpr_read_hazard,
  atomic_denorm_mode_hazard,
};
using Features = Flags<Feature, uint64_t>;

/// A group of instructions that only some processors of a generation have. See target/extension.h.
enum class Extension : uint8_t;
using Extensions = Flags<Extension, uint64_t>;

/// The design of the MFMA unit, which decides each instruction's passes and hazards.
enum class MatrixCore : uint8_t { none, cdna1, cdna2, cdna3, cdna4 };

struct Processor {
  std::string_view name;
  Generation generation;
  uint8_t elf_machine;      ///< EF_AMDGPU_MACH_*.
  uint8_t generic_version;  ///< 0 unless it stands for a family.
  Features features;
  Extensions extensions;
  MatrixCore matrix_core;
  uint16_t sgprs;                  ///< Numbered SGPRs that a wave can address; VCC comes after them.
  uint16_t vgprs;                  ///< And as many AGPRs, where there are any.
  uint16_t wave32_vgprs_per_simd;  ///< Wave64 halves this and the granule.
  uint8_t wave32_vgpr_granule;
  uint16_t sgprs_per_simd;  ///< 0 where SGPRs do not limit occupancy.
  uint8_t max_waves_per_simd;
  uint8_t simds_per_group;  ///< The SIMDs over which one work-group's waves spread.
  uint8_t constant_bus_reads;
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
  unsigned lane_mask_dwords() const { return wave_size / 32; }

  /// A memory instruction may be issued again after a page fault.
  bool may_replay() const { return has(Feature::xnack) && xnack != Setting::off; }
  /// A load into half of a register may write the other half too.
  bool may_correct_sram() const { return has(Feature::sramecc) && sramecc != Setting::off; }
};

/// Such as gfx942:sramecc+:xnack-.
std::string target_id(Target target);

}  // namespace lanewise
