#include "emulator/generations.h"

namespace lanewise::emulator {
namespace {

constexpr Behavior kGfx7{
    .special_sgprs_are_counted = true,
    .flat_scratch_sgprs = 4,
    .vmcnt = {.offset = 0, .width = 4},
    .lgkmcnt = {.offset = 8, .width = 4},
    .high_half = HighHalf::cleared,
    .matrix_family = MatrixFamily::none,
    .min_max_pass_denormals = true,
    .sine_has_limited_range = true,
    .dpp_reverses_shifts = true,
    .lds_needs_alignment_and_m0 = true,
    .has_loads_into_lds = true,
    .flat_completes_out_of_order = true,
    .buffer_scratch_needs_positive_offset = true,
    .swizzle_limits_access_size = true,
    .d16_is_unpacked = true,
};

constexpr Behavior kGfx8 = [] {
  Behavior row = kGfx7;
  row.flat_scratch_sgprs = 6;  // The XNACK mask lies between it and VCC.
  row.has_gpr_indexing = true;
  row.buffer_records_are_bytes = true;
  return row;
}();

constexpr Behavior kGfx9{
    .special_sgprs_are_counted = true,
    .flat_scratch_sgprs = 6,
    .flat_scratch_is_address = true,
    .has_memory_bases_register = true,
    .has_gpr_indexing = true,
    .vmcnt = {.offset = 0, .width = 4},
    .vmcnt_high = {.offset = 14, .width = 2},
    .lgkmcnt = {.offset = 8, .width = 4},
    .high_half = HighHalf::kept_by_new_opcodes,
    .matrix_family = MatrixFamily::mfma,
    .dpp_reverses_shifts = true,
    .has_loads_into_lds = true,
    .flat_completes_out_of_order = true,
};

constexpr Behavior kGfx10{
    .flat_scratch_is_address = true,
    .flat_scratch_is_hardware_register = true,
    .has_memory_bases_register = true,
    .shader_cycles_bits = 20,
    .vmcnt = {.offset = 0, .width = 4},
    .vmcnt_high = {.offset = 14, .width = 2},
    .lgkmcnt = {.offset = 8, .width = 6},
    .high_half = HighHalf::kept_but_by_sat_pk,
    .matrix_family = MatrixFamily::none,
    .cmpx_writes_only_exec = true,
    .dpp_reverses_shifts = true,
    .permute_stays_in_half = true,
    .has_loads_into_lds = true,
    .images_name_their_dimension = true,
};

constexpr Behavior kGfx11{
    .flat_scratch_is_address = true,
    .has_memory_bases_register = true,
    .has_dealloc_and_clock_messages = true,
    .shader_cycles_bits = 20,
    .vmcnt = {.offset = 10, .width = 6},
    .lgkmcnt = {.offset = 4, .width = 6},
    .high_half = HighHalf::kept,
    .matrix_family = MatrixFamily::replicated_wmma,
    .bf16_products_flush = true,
    .cmpx_writes_only_exec = true,
    .permute_stays_in_half = true,
    .scratch_swizzle_bug = true,
    .images_name_their_dimension = true,
};

constexpr Behavior kGfx12{
    .flat_scratch_is_address = true,
    .has_dealloc_and_clock_messages = true,
    .shader_cycles_bits = 32,
    .has_shader_cycles_high = true,
    .high_half = HighHalf::kept,
    .matrix_family = MatrixFamily::distributed_wmma,
    .cmpx_writes_only_exec = true,
    .scratch_offsets_are_signed = true,
    .images_name_their_dimension = true,
    .float_atomic_add_keeps_denormals = true,
};

}  // namespace

constexpr PerGeneration<Behavior> kBehaviors({
    {Generation::gfx7, kGfx7},
    {Generation::gfx8, kGfx8},
    {Generation::gfx9, kGfx9},
    {Generation::gfx10, kGfx10},
    {Generation::gfx11, kGfx11},
    {Generation::gfx12, kGfx12},
});

}  // namespace lanewise::emulator
