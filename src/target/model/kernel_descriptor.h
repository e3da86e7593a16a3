#pragma once

// The 64-byte kernel descriptor, from which the command processor starts a kernel's waves. The fields and
// their names are those of AMDGPUUsage, "Kernel Descriptor".

#include <cstdint>
#include <span>
#include <string_view>

#include "target/abi.h"
#include "target/target.h"

namespace lanewise::model {

inline constexpr unsigned kDescriptorBytes = 64;
inline constexpr unsigned kEntryOffsetByte = 16;
/// The unit of `granulated_sgpr_count`.
inline constexpr unsigned kSgprBlock = 8;

/// Whether the descriptor says how many SGPRs a wave gets. Otherwise it gets them all.
inline bool descriptor_counts_sgprs(const Processor& processor) { return processor.sgprs_per_simd != 0; }

/// Each field holds its raw bits. A field that the processor lacks is zero.
struct KernelDescriptor {
  uint32_t group_segment_fixed_size = 0;
  uint32_t private_segment_fixed_size = 0;
  uint32_t kernarg_size = 0;
  int64_t entry_offset = 0;  ///< From the descriptor to the first instruction.

  // COMPUTE_PGM_RSRC3
  uint32_t accum_offset = 0;
  uint32_t tg_split = 0;
  uint32_t shared_vgpr_count = 0;
  uint32_t inst_pref_size = 0;  ///< In units of 128 bytes.

  // COMPUTE_PGM_RSRC1
  uint32_t granulated_vgpr_count = 0;
  uint32_t granulated_sgpr_count = 0;
  uint32_t priority = 0;
  uint32_t float_round_mode_32 = 0;  ///< 0 to nearest even, 1 up, 2 down, 3 toward zero.
  uint32_t float_round_mode_16_64 = 0;
  uint32_t float_denorm_mode_32 = 0;  ///< Bit 0 keeps denormal inputs, bit 1 denormal results.
  uint32_t float_denorm_mode_16_64 = 0;
  uint32_t dx10_clamp = 0;
  uint32_t ieee_mode = 0;
  uint32_t round_robin_scheduling = 0;
  uint32_t fp16_overflow = 0;
  uint32_t workgroup_processor_mode = 0;
  uint32_t memory_ordered = 0;
  uint32_t forward_progress = 0;

  // COMPUTE_PGM_RSRC2
  uint32_t enable_private_segment = 0;  ///< Where scratch is not architected: the wave offset's SGPR.
  uint32_t user_sgpr_count = 0;
  uint32_t system_sgpr_workgroup_id_x = 0;
  uint32_t system_sgpr_workgroup_id_y = 0;
  uint32_t system_sgpr_workgroup_id_z = 0;
  uint32_t system_sgpr_workgroup_info = 0;
  uint32_t system_vgpr_workitem_id = 0;  ///< 0 for x alone, 1 for x and y, 2 for all three.
  uint32_t granulated_lds_size = 0;
  uint32_t exception_fp_ieee_invalid_op = 0;
  uint32_t exception_fp_denorm_src = 0;
  uint32_t exception_fp_ieee_div_zero = 0;
  uint32_t exception_fp_ieee_overflow = 0;
  uint32_t exception_fp_ieee_underflow = 0;
  uint32_t exception_fp_ieee_inexact = 0;
  uint32_t exception_int_div_zero = 0;

  // Kernel code properties
  uint32_t user_sgpr_private_segment_buffer = 0;
  uint32_t user_sgpr_dispatch_ptr = 0;
  uint32_t user_sgpr_queue_ptr = 0;
  uint32_t user_sgpr_kernarg_segment_ptr = 0;
  uint32_t user_sgpr_dispatch_id = 0;
  uint32_t user_sgpr_flat_scratch_init = 0;
  uint32_t user_sgpr_private_segment_size = 0;
  uint32_t wavefront_size32 = 0;
  uint32_t uses_dynamic_stack = 0;

  uint32_t user_sgpr_kernarg_preload_length = 0;  ///< In dwords, as is the offset.
  uint32_t user_sgpr_kernarg_preload_offset = 0;

  unsigned wave_size() const { return wavefront_size32 != 0 ? 32 : 64; }

  /// As `KernelSignature::placement`.
  Modes placement(const Processor& processor) const;

  /// The unit of `granulated_vgpr_count`, which is not the granule that occupancy moves in.
  unsigned vgpr_block(const Processor& processor) const;

  /// What each lane is granted of the vector file: VGPRs and AGPRs together where the file is unified.
  unsigned vector_registers(const Processor& processor) const;

  /// How many of each the code may name.
  unsigned vgprs(const Processor& processor) const;
  unsigned agprs(const Processor& processor) const;

  /// Up to gfx9 this includes VCC, flat scratch and the XNACK mask. Later waves get every numbered SGPR.
  unsigned sgprs(const Processor& processor) const;

  /// The enable bits, as a set.
  KernelInputs inputs(const Processor& processor) const;
  void set_inputs(KernelInputs inputs);

  bool operator==(const KernelDescriptor&) const = default;
};

/// Where one member of `KernelDescriptor` lies. No field crosses a dword.
struct DescriptorField {
  uint32_t KernelDescriptor::* member;
  uint16_t first_bit;
  uint8_t width;
  std::string_view directive;  ///< What follows `.amdhsa_`; empty if assembly cannot set the field directly.
  Generation first;
  Generation last;
  Features needs;
  Features excludes;

  bool exists_on(const Processor& processor) const;
};

/// Every member but `entry_offset`.
std::span<const DescriptorField> descriptor_fields();

}  // namespace lanewise::model
