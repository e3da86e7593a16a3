// A kernel `k` around the file body.s. Symbols given with --defsym override the descriptor's fields.
// A line that ends in a pattern is for the processors that match it.
.macro default name, value
  .ifndef \name
    .set \name, \value
  .endif
.endm
default WAVE32, 1
default USER_SGPRS, 15
default VGPRS, 64
default SCRATCH, 16
default ORDERED, 1

.text
.globl k
.p2align 8
.type k,@function
k:
.include "body.s"

.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_count USER_SGPRS
  .amdhsa_wavefront_size32 WAVE32 ONLY gfx1
  .amdhsa_next_free_vgpr VGPRS
  .amdhsa_next_free_sgpr 40
  .amdhsa_private_segment_fixed_size SCRATCH
  .amdhsa_enable_private_segment 1 ONLY gfx(9[-45]|1[12])
  .amdhsa_system_sgpr_private_segment_wavefront_offset 1 ONLY gfx([78]|90|10)
  .amdhsa_user_sgpr_flat_scratch_init 1 ONLY gfx([78]|90|10)
  .amdhsa_system_vgpr_workitem_id 2 ONLY gfx([78]|90[068]|10)
  .amdhsa_accum_offset 32 ONLY gfx9(0a|[-45])
  .amdhsa_memory_ordered ORDERED ONLY gfx1
  .amdhsa_kernarg_size 8
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .sgpr_count: 42,
     .vgpr_count: 64, .group_segment_fixed_size: 0, .private_segment_fixed_size: 16, .wavefront_size: 32,
     .agpr_count: 32, ONLY gfx9(0[8a]|[-45])
     .max_flat_workgroup_size: 256, .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata
