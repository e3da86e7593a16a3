// The processors. The features are compared with LLVM's in tests/target/features_test.cpp, and the limits on
// scratch are those of getMaxWaveScratchSize in its GCNSubtarget.h.

#include <algorithm>
#include <array>

#include "target/extension.h"
#include "target/model/memory_limits.h"
#include "target/model/registers.h"
#include "target/target.h"

namespace lanewise {
namespace {

using enum Feature;
using Has = Extension;

/// A processor that is `base` but for what is named.
struct Variant {
  std::string_view name;
  uint8_t elf_machine;
  Features with;
  Features without;
  Extensions with_extensions;
  Extensions without_extensions;
};

constexpr Processor derive(Processor base, const Variant& variant) {
  base.name = variant.name;
  base.elf_machine = variant.elf_machine;
  base.generic_version = variant.name.ends_with("-generic") ? 1 : 0;
  base.features = (base.features | variant.with).without(variant.without);
  base.extensions = (base.extensions | variant.with_extensions).without(variant.without_extensions);
  return base;
}

/// Some RDNA processors have half as many VGPRs again.
constexpr Processor with_large_file(Processor processor) {
  processor.wave32_vgprs_per_simd = 1536;
  processor.wave32_vgpr_granule = 24;
  return processor;
}

constexpr Processor kGfx700{
    .name = "gfx700",
    .generation = Generation::gfx7,
    .elf_machine = 0x22,
    .features = {ieee_mode, trig_reduced_range, buffer_addr64, lds_needs_m0, images, image_unorm_bit,
                 partial_vcc_write_bug, scalar_load_vccz_bug, wait_state_hazards},
    .sgprs = 104,
    .vgprs = 256,
    .wave32_vgprs_per_simd = 512,
    .wave32_vgpr_granule = 8,
    .sgprs_per_simd = 512,
    .max_waves_per_simd = 10,
    .simds_per_group = 4,
    .constant_bus_reads = 1,
    .global_offset_bits = 0,
    .scalar_offset_bits = 32,
    .buffer_offset_bits = 12,
    .max_group_lds_bytes = 65536,
    .shared_lds_bytes = 65536,
    .max_wave_scratch_bytes = 1024 * 8191,
};

constexpr Processor kGfx803 = [] {
  Processor processor = derive(kGfx700, {.name = "gfx803",
                                         .elf_machine = 0x2a,
                                         .with = {inverse_two_pi_constant, arithmetic_16_bit, sdwa, dpp,
                                                  dpp_broadcasts, buffer_size_in_bytes, scalar_glc_bit},
                                         .without = {buffer_addr64, scalar_load_vccz_bug}});
  processor.generation = Generation::gfx8;
  processor.sgprs = 102;
  processor.sgprs_per_simd = 800;
  processor.scalar_offset_bits = 21;
  return processor;
}();

constexpr Processor kGfx900 = [] {
  Processor processor =
      derive(kGfx803, {.name = "gfx900",
                       .elf_machine = 0x2c,
                       .with = {packed_16_bit, add_without_carry, sdwa_scalar_operands, min_max_denormal_mode,
                                global_instructions, scalar_load_both_offsets, flat_scratch_is_pointer,
                                multi_dword_flat_scratch, aperture_registers, unaligned_lds,
                                flat_splits_lds_access, xnack, trap_finds_queue, wave_sync_replays},
                       .without = {trig_reduced_range, buffer_size_in_bytes, lds_needs_m0},
                       .with_extensions = {Has::mad_mix, Has::texture_filters, Has::before_cdna3}});
  processor.generation = Generation::gfx9;
  processor.global_offset_bits = 13;
  return processor;
}();

constexpr Processor kGfx906 = derive(kGfx900, {.name = "gfx906",
                                               .elf_machine = 0x2f,
                                               .with = {sramecc},
                                               .with_extensions = Has::deep_learning,
                                               .without_extensions = Has::mad_mix});

constexpr Processor kGfx908 = [] {
  Processor processor =
      derive(kGfx906, {.name = "gfx908",
                       .elf_machine = 0x30,
                       .with = {accumulator_registers, matrix_sums_need_agprs, float_atomics_return_nothing},
                       .with_extensions = {Has::cdna1, Has::early_mfma}});
  processor.matrix_core = MatrixCore::cdna1;
  return processor;
}();

constexpr Processor kGfx90a = [] {
  Processor processor =
      derive(kGfx908, {.name = "gfx90a",
                       .elf_machine = 0x3f,
                       .with = {unified_register_file, aligned_vector_tuples, packed_f32, barrier_backs_off,
                                packed_work_item_ids, argument_preload, split_work_groups, scc_bit,
                                deep_code_prefetch, shift64_last_vgpr_bug},
                       .without = {matrix_sums_need_agprs, float_atomics_return_nothing},
                       .with_extensions = {Has::cdna2, Has::l2_invalidate},
                       .without_extensions = Has::texture_filters});
  processor.matrix_core = MatrixCore::cdna2;
  processor.wave32_vgprs_per_simd = 1024;
  processor.wave32_vgpr_granule = 16;
  processor.max_waves_per_simd = 8;
  return processor;
}();

constexpr Processor kGfx942 = [] {
  Processor processor =
      derive(kGfx90a, {.name = "gfx942",
                       .elf_machine = 0x4c,
                       .with = {architected_scratch, scope_cache_bits, agent_scope_remote_atomics,
                                forwarding_hazards, byte_convert_bug},
                       .without = {images},
                       .with_extensions = {Has::cdna3, Has::fp8, Has::xf32},
                       .without_extensions = {Has::before_cdna3, Has::early_mfma, Has::l2_invalidate}});
  processor.matrix_core = MatrixCore::cdna3;
  return processor;
}();

constexpr Processor kGfx950 = [] {
  Processor processor = derive(kGfx942, {.name = "gfx950",
                                         .elf_machine = 0x4f,
                                         .with = {packed_fma_select_bug},
                                         .without = {byte_convert_bug},
                                         .with_extensions = Has::cdna4,
                                         .without_extensions = Has::xf32});
  processor.matrix_core = MatrixCore::cdna4;
  processor.max_group_lds_bytes = processor.shared_lds_bytes = 163840;
  return processor;
}();

constexpr Processor kGfx1030{
    .name = "gfx1030",
    .generation = Generation::gfx10,
    .elf_machine = 0x36,
    .features = {wave32,
                 wave64_in_two_passes,
                 work_group_processors,
                 null_register,
                 vop3_literal,
                 inverse_two_pi_constant,
                 arithmetic_16_bit,
                 packed_16_bit,
                 add_without_carry,
                 sdwa,
                 sdwa_scalar_operands,
                 ieee_mode,
                 min_max_denormal_mode,
                 dpp,
                 dpp_row_xor,
                 half_wave_bpermute,
                 global_instructions,
                 scalar_load_both_offsets,
                 flat_scratch_is_pointer,
                 flat_scratch_by_setreg,
                 multi_dword_flat_scratch,
                 aperture_registers,
                 unaligned_lds,
                 images,
                 scattered_image_addresses,
                 image_dim_field,
                 image_unorm_bit,
                 half_gradients,
                 scalar_glc_bit,
                 dlc_bit,
                 store_counter,
                 barrier_backs_off,
                 trap_finds_queue,
                 wave_sync_replays,
                 atomic_denorm_mode_hazard},
    .sgprs = 106,
    .vgprs = 256,
    .wave32_vgprs_per_simd = 1024,
    .wave32_vgpr_granule = 16,
    .max_waves_per_simd = 16,
    .simds_per_group = 4,
    .constant_bus_reads = 2,
    .global_offset_bits = 12,
    .scalar_offset_bits = 21,
    .buffer_offset_bits = 12,
    .max_group_lds_bytes = 65536,
    .shared_lds_bytes = 131072,
    .max_wave_scratch_bytes = 1024 * 8191,
};

constexpr Processor kGfx1150 = [] {
  Processor processor = derive(
      kGfx1030,
      {.name = "gfx1150",
       .elf_machine = 0x43,
       .with = {register_halves, dual_issue, scalar_float, vop3_dpp, wmma_repeated_factors,
                flat_splits_lds_access, partly_scattered_addresses, store_clauses, vgpr_release_message,
                architected_scratch, float_atomic_add, packed_work_item_ids, partial_forwarding_hazard,
                mask_write_hazard, cmpx_permlane_hazard, wmma_hazard, dual_issue_parity_bug, dot_select_bug},
       .without = {sdwa, sdwa_scalar_operands, atomic_denorm_mode_hazard},
       .with_extensions = Has::rdna3_5});
  processor.generation = Generation::gfx11;
  processor.global_offset_bits = 13;
  processor.max_wave_scratch_bytes = 256 * 32767;
  return processor;
}();

constexpr Processor kGfx1103 =
    derive(kGfx1150, {.name = "gfx1103",
                      .elf_machine = 0x44,
                      .with = {mad64_overlap_bug, privileged_trap_bug, trans_use_hazard},
                      .without = {scalar_float},
                      .without_extensions = Has::rdna3_5});

constexpr Processor kGfx12Generic = [] {
  Processor processor = derive(
      kGfx1150,
      {.name = "gfx12-generic",
       .elf_machine = 0x59,
       .with = {wmma_interleaved_sums, buffer_offset_needs_register, temporal_hints,
                agent_scope_remote_atomics, wide_cycle_counter, getpc_zero_extends_bug, split_counters,
                split_barriers, group_ids_in_trap_registers, sgpr_read_hazard, tools_miss_halves,
                dual_issue_overwrite_bug, user_exception_flags},
       .without = {ieee_mode, half_wave_bpermute, wmma_repeated_factors, image_unorm_bit, scalar_glc_bit,
                   dlc_bit, partial_forwarding_hazard, mask_write_hazard, dual_issue_parity_bug}});
  processor.generation = Generation::gfx12;
  processor.global_offset_bits = processor.scalar_offset_bits = 24;
  processor.buffer_offset_bits = 23;
  processor.max_wave_scratch_bytes = 256 * 262143;
  return with_large_file(processor);
}();

constexpr std::array kProcessors{
    kGfx700,
    kGfx803,
    kGfx900,
    kGfx906,
    kGfx908,
    kGfx90a,
    kGfx942,
    kGfx950,
    derive(kGfx900, {.name = "gfx9-generic", .elf_machine = 0x51, .without_extensions = Has::mad_mix}),
    derive(kGfx942, {.name = "gfx9-4-generic",
                     .elf_machine = 0x5f,
                     .with = {packed_fma_select_bug},
                     .without = {byte_convert_bug},
                     .without_extensions = {Has::fp8, Has::xf32}}),
    kGfx1030,
    derive(kGfx1030, {"gfx1031", 0x37}),
    derive(kGfx1030, {"gfx1032", 0x38}),
    derive(kGfx1030, {"gfx1033", 0x39}),
    derive(kGfx1030, {"gfx1034", 0x3e}),
    derive(kGfx1030, {"gfx1035", 0x3d}),
    derive(kGfx1030, {"gfx1036", 0x45}),
    derive(kGfx1030, {"gfx10-3-generic", 0x53}),
    with_large_file(derive(kGfx1103, {"gfx1100", 0x41, {user_sgpr_init16_bug}})),
    with_large_file(derive(kGfx1103, {"gfx1101", 0x46})),
    derive(kGfx1103, {"gfx1102", 0x47, {user_sgpr_init16_bug}}),
    kGfx1103,
    kGfx1150,
    with_large_file(derive(kGfx1150, {"gfx1151", 0x4a})),
    derive(kGfx1150, {"gfx1152", 0x55}),
    derive(kGfx1150, {"gfx1153", 0x58}),
    derive(kGfx1103, {"gfx11-generic", 0x54, {user_sgpr_init16_bug}}),
    derive(kGfx12Generic, {"gfx1200", 0x48}),
    derive(kGfx12Generic, {"gfx1201", 0x4e}),
    kGfx12Generic,
};

constexpr bool fits_the_limits(const Processor& processor) {
  const uint32_t most_scratch_for_a_lane = processor.max_wave_scratch_bytes / 32;
  return processor.sgprs <= model::kMaxSgprs && processor.vgprs <= model::kMaxVgprs &&
         most_scratch_for_a_lane >> model::kScratchAddressBits == 0;
}
static_assert(std::ranges::all_of(kProcessors, fits_the_limits),
              "raise the limits in model/registers.h or model/memory_limits.h");

constexpr bool covers_every_generation() {
  std::array<bool, kGenerationCount> covered{};
  for (const Processor& processor : kProcessors) covered[static_cast<size_t>(processor.generation)] = true;
  return std::ranges::count(covered, false) == 0;
}
static_assert(covers_every_generation(), "a generation needs a processor");

}  // namespace

std::span<const Processor> processors() { return kProcessors; }

}  // namespace lanewise
