#include <gtest/gtest.h>

#include "cases.h"

namespace lanewise::emulator {
namespace {

// clang-format off
TEST(Faults, NameTheKernelInstructionAndLane) {
  const std::string_view code = "global_store_b32 v1, v0, s[2:3] offset:20";
  check_faults({
      {code, "kernel 'snippet' at 0x"},
      {code, "<snippet+0x10> `global_store_b32 v1, v0, s[2:3] offset:20`, lane 3 of wave 1 in group 0,0,0: a store"},
      {code, "offset 160 of argument 0, which has 160 bytes"},
  }, {.items = 40});
}

TEST(Faults, Bounds) {
  check_faults({
      {"global_load_b32 v3, v1, s[2:3] offset:-4", "offset -4 of argument 0"},
      {"global_load_b32 v3, v1, s[2:3] offset:12", "outside every buffer"},
      {"global_load_b32 v3, v1, s[2:3] offset:10", "a load of 4 bytes at offset 10 is outside"},
      {"global_load_b64 v[3:4], v1, s[2:3] offset:8", "a load of 8 bytes at offset 8 is outside"},
      {"s_load_b128 s[4:7], s[2:3], 0x0", ""},
      {"s_load_b256 s[4:11], s[2:3], 0x0", "a load of 32 bytes"},
      {"global_store_b128 v1, v[4:7], s[2:3]", "a store of 16 bytes"},
      {"v_mov_b32 v2, 0; global_load_b32 v3, v[1:2], off", "address 0x0 is outside every buffer"},
      {"s_load_b32 s4, s[0:1], 0x10", "of the kernel arguments"},
      {"global_store_b32 v1, v0, s[0:1]", "the kernel arguments, which is read-only"},
      {"s_getpc_b64 s[4:5]; global_store_b32 v1, v0, s[4:5]", "the code, which is read-only"},
      {"ds_store_b32 v1, v0 offset:4", ""},
      {"ds_store_b32 v1, v0 offset:8", "outside the group's LDS, which has 8 bytes"},
      {"ds_load_2addr_b32 v[4:5], v1 offset1:2", "outside the group's LDS"},
      {"scratch_store_b32 off, v0, off offset:12", ""},
      {"scratch_store_b32 off, v0, off offset:16", "outside the lane's scratch, which has 16 bytes"},
      {"v_mov_b32 v3, -4; scratch_store_b32 v3, v0, off offset:8", "outside the lane's scratch"},
      {"v_mov_b32 v3, 3; s_mov_b32 s4, 1; scratch_store_b8 v3, v0, s4", "scratch offsets carry"},
      {"s_load_b32 s4, s[2:3], 0x2", "not aligned"},
      {"global_atomic_add_u32 v1, v0, s[2:3] offset:2", "not aligned"},
      {"global_store_b32 v1, v0, s[2:3]; s_load_b32 s4, s[2:3], 0x0", "scalar cache may be stale"},
      {"global_store_b32 v1, v0, s[2:3]; s_waitcnt_vscnt null, 0x0; s_dcache_inv; s_load_b32 s4, s[2:3], 0x0", ""},
  }, {.lds_bytes = 8, .scratch_bytes = 16, .buffer = {0, 0, 0}});
}

TEST(Faults, Registers) {
  check_faults({
      {"v_mov_b32 v31, 0", ""},
      {"v_mov_b32 v32, 0", "v32 is beyond the descriptor's count of 32 VGPRs"},
      {"v_add_f64 v[4:5], v[31:32], 0", "v32 is beyond"},
      {"global_load_b64 v[31:32], v1, s[2:3]", "v32 is beyond"},
      {"s_mov_b32 m0, 30; v_movrels_b32 v2, v3", "v33 is beyond"},
      {"s_mov_b32 m0, -1; s_movrels_b32 s4, s5", "beyond the register file"},
      {"s_mov_b32 m0, 1; s_movrels_b64 s[4:5], s[2:3]", "index 1 in m0 misaligns a tuple"},
      {"s_mov_b32 s4, ttmp0", "beyond those that a kernel may use"},
      {"s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "gave up its VGPRs"},
  });
  check_faults({
      {"s_set_gpr_idx_on 200, gpr_idx(DST); v_mov_b32 v4, 0", "v204 is beyond"},
      {"s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b64 v[2:3], v[4:5]", "index 1 in m0 misaligns a tuple"},
      {"s_set_gpr_idx_on 1, gpr_idx(SRC0); v_swap_b32 v2, v4", "under the GPR index mode is not modelled"},
      {"global_load_b32 v6, v1, s[2:3]; s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v2, v4", "v6 is read before its wait"},
  }, {.processor = "gfx942"});
}

TEST(Faults, Waits) {
  check_faults({
      {"global_load_b32 v2, v1, s[2:3]", "v2 is read before its wait"},
      {"global_load_b32 v2, v1, s[2:3]; s_waitcnt lgkmcnt(0)", "needs s_waitcnt vmcnt(0)"},
      {"global_load_b32 v2, v1, s[2:3]; global_load_b32 v3, v1, s[2:3]; s_waitcnt vmcnt(1)", ""},
      {"global_load_b32 v2, v1, s[2:3]; global_load_b32 v3, v1, s[2:3]; s_waitcnt vmcnt(2)", "vmcnt(1)"},
      {"global_load_b32 v2, v1, s[2:3]; global_store_b32 v1, v0, s[2:3]; s_waitcnt vmcnt(1)", "vmcnt(0)"},
      {"s_mov_b32 exec_lo, 0; global_load_b32 v2, v1, s[2:3]", "v2 is read before its wait"},
      {"global_load_b32 v3, v1, s[2:3]; v_mov_b32 v3, 0", "v3 is overwritten before its wait"},
      {"global_load_b32 v3, v1, s[2:3]; scratch_load_b32 v3, v1, off", ""},
      {"global_load_b32 v3, v1, s[2:3]; ds_load_b32 v3, v1", "v3 is overwritten"},
      {"ds_load_b32 v3, v1; ds_load_b32 v3, v1", "v3 is overwritten"},
      {"ds_load_u16_d16 v3, v1; ds_load_u16_d16_hi v3, v1", ""},
      {"global_load_d16_b16 v3, v1, s[2:3]; v_mov_b16 v3.h, 0", "v3 is overwritten"},
      {"ds_load_b32 v2, v1; ds_store_b32 v1, v0; s_waitcnt lgkmcnt(1)", ""},
      {"ds_load_b32 v2, v1; s_load_b32 s4, s[2:3], 0x0; s_waitcnt lgkmcnt(1)", "lgkmcnt(0)"},
      {"s_load_b32 s4, s[2:3], 0x0; s_load_b32 s5, s[2:3], 0x0; s_waitcnt lgkmcnt(1); v_mov_b32 v2, s4", "s4 is read"},
      {"s_load_b32 s4, s[2:3], 0x0; s_load_b32 s4, s[2:3], 0x0", "s4 is overwritten"},
      {"s_load_b32 vcc_lo, s[2:3], 0x0; s_cbranch_vccz 0", "vcc_lo is read"},
      {"s_load_b32 vcc_lo, s[2:3], 0x0; v_div_fmas_f32 v2, v0, v0, v0", "vcc_lo is read"},
      {"global_load_b32 v3, v1, s[2:3]; v_fmac_f32 v3, v0, v0", "v3 is read"},
      {"v_mov_b32 v4, s2; v_mov_b32 v5, s3; flat_load_b32 v2, v[4:5]; s_waitcnt vmcnt(0)", ""},
      {"v_mov_b32 v4, 0; v_mov_b32 v5, 0x10000; flat_load_b32 v2, v[4:5]; s_waitcnt vmcnt(0)", "lgkmcnt(0)"},
      {"v_mov_b32 v4, s2; v_mov_b32 v5, s3; flat_load_b32 v2, v[4:5]; s_waitcnt lgkmcnt(0)", "vmcnt(0)"},
  }, {.lds_bytes = 4, .scratch_bytes = 4});
}

TEST(Faults, StoresAcrossBarriers) {
  check_faults({
      {"v_xor_b32 v3, 128, v1; ds_store_b32 v1, v0; s_waitcnt lgkmcnt(0); s_barrier; ds_load_b32 v4, v3", ""},
      {"v_xor_b32 v3, 128, v1; ds_store_b32 v1, v0; s_barrier; ds_load_b32 v4, v3", "without waiting for lgkmcnt"},
      {"v_xor_b32 v3, 128, v1; ds_store_b32 v1, v0; s_barrier; ds_add_u32 v3, v0", "without waiting for lgkmcnt"},
      {"ds_store_b32 v1, v0; s_barrier; ds_load_b32 v4, v1", ""},
      {"v_xor_b32 v3, 128, v1; global_store_b32 v1, v0, s[2:3]; s_waitcnt_vscnt null, 0x0; s_barrier;"
       "global_load_b32 v4, v3, s[2:3]", ""},
      {"v_xor_b32 v3, 128, v1; global_store_b32 v1, v0, s[2:3]; s_waitcnt vmcnt(0); s_barrier;"
       "global_load_b32 v4, v3, s[2:3]", "without waiting for vscnt"},
  }, {.items = 64, .lds_bytes = 256});
}

TEST(Faults, Samplers) {
  // A 1D image of one f32 whose texel is never reached, as the sampler is refused first.
  const auto sample = [](std::string_view word) {
    return "s_mov_b32 s9, 0x1600000; s_mov_b32 s10, 0; s_mov_b32 s11, 0x80000fac; s_mov_b64 s[12:13], 0; s_mov_b64 s[14:15], 0;"
           "s_mov_b64 s[4:5], 0; s_mov_b64 s[6:7], 0; s_mov_b32 " + std::string(word) +
           "; image_sample_lz v2, v0, s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_1D";
  };
  check_faults({
      {sample("s4, 0x200"), "ratio of anisotropy is not modelled"},
      {sample("s4, 0x80000"), "truncates coordinates"},
      {sample("s6, 0x3000000"), "filter is a reserved one"},
      {sample("s4, 0x20000000"), "minimum and maximum filtering"},
  });
}

TEST(Faults, Progress) {
  const std::string_view one_wave_ends = "v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccz 1; s_barrier";
  check_faults({
      {one_wave_ends, "the barrier can never complete: wave 1 has ended"},
      {"s_branch -1", "the step limit of 20000 instructions is passed"},
      {"v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccz -1; s_barrier", "while wave 0 waits at the barrier"},
      {"s_trap 2", "the kernel traps"},
      {"s_trap 3", ""},
      {"s_setpc_b64 s[2:3]", "`s_setpc_b64 s[2:3]`, lane 0 of wave 0 in group 0,0,0: the wave goes on to"},
      {"image_load_pck v2, v0, s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_1D", "image_load_pck is not modelled"},
      // The first wave spins until the second has stored.
      {"v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccz 6; global_load_b32 v3, v1, s[2:3] offset:128 glc;"
       "s_waitcnt vmcnt(0); v_cmp_eq_u32 vcc_lo, 0, v3; s_nop 0; s_cbranch_vccnz -6; v_mov_b32 v2, 1", ""},
  }, {.items = 64});
  check_faults({{one_wave_ends, ""}}, {.items = 64, .settings = {.ended_waves_leave_barriers = true}});
}

TEST(Faults, CountersOfOlderFamilies) {
  const std::string flat = "v_mov_b32 v4, s2; v_mov_b32 v5, s3; flat_load_b32 v2, v[4:5];";
  check_faults({
      {"global_load_b32 v2, v1, s[2:3]; global_store_b32 v1, v0, s[2:3]; s_waitcnt vmcnt(1)", ""},
      {"global_load_b32 v2, v1, s[2:3]; s_waitcnt vmcnt(16)", "needs s_waitcnt vmcnt(0)"},
      {"ds_load_b32 v2, v1; s_waitcnt vmcnt(0)", "needs s_waitcnt lgkmcnt(0)"},
      {flat + "s_waitcnt vmcnt(0)", ""},
      {"v_mov_b32 v4, 0; v_mov_b32 v5, 0x10000; flat_load_b32 v2, v[4:5]; s_waitcnt vmcnt(0)", "lgkmcnt(0)"},
      {"global_load_b32 v3, v1, s[2:3];" + flat + "s_waitcnt vmcnt(1) lgkmcnt(0); v_mov_b32 v6, v3", "v3 is read"},
      {"global_load_b32 a0, v1, s[2:3]; v_accvgpr_read_b32 v2, a0", "a0 is read before its wait"},
      {"s_mov_b32 m0, 0; global_load_lds_b32 v1, s[2:3]; ds_load_b32 v3, v1", "LDS is used before its wait"},
  }, {.processor = "gfx942", .lds_bytes = 4});
  check_faults({
      {flat + "flat_load_b32 v3, v[4:5]; s_waitcnt vmcnt(1)", ""},
      {"v_mov_b32 v4, 0; v_mov_b32 v5, 0x10000; flat_load_b32 v2, v[4:5]; s_waitcnt vmcnt(0)", "lgkmcnt(0)"},
  }, {.processor = "gfx803", .lds_bytes = 4});
}

TEST(Faults, SplitCountersAndBarriers) {
  const std::string store = "v_xor_b32 v3, 128, v1; ds_store_b32 v1, v0;";
  check_faults({
      {"global_load_b32 v2, v1, s[2:3]; s_wait_storecnt_dscnt 0x0", "needs s_wait_loadcnt 0"},
      {"global_load_b32 v2, v1, s[2:3]; ds_load_b32 v3, v1; s_wait_loadcnt_dscnt 0x1", ""},
      {"s_load_b32 s4, s[2:3], 0x0; s_wait_dscnt 0x0; v_mov_b32 v2, s4", "needs s_wait_kmcnt 0"},
      {"global_load_b32 v3, v1, s[2:3]; global_load_b32 v3, v1, s[2:3]", "v3 is overwritten"},
      {store + "s_wait_dscnt 0x0; s_barrier_signal -1; s_barrier_wait -1; ds_load_b32 v4, v3", ""},
      {store + "s_barrier_signal -1; s_wait_dscnt 0x0; s_barrier_wait -1; ds_load_b32 v4, v3", "without waiting for dscnt"},
      {"s_barrier_wait -1", "has not signalled"},
      {"s_barrier_signal -1; s_barrier_signal -1", "signals the barrier again"},
      {"s_mov_b32 s4, ttmp9", ""},
      {"s_mov_b32 s4, ttmp6", "beyond those that a kernel may use"},
      {"s_mov_b32 ttmp9, 0", "may not write a trap register"},
  }, {.processor = "gfx1201", .items = 64, .lds_bytes = 256});
}

TEST(Faults, StateOfOlderFamilies) {
  const std::string resource = "s_add_u32 s8, s8, s14; s_addc_u32 s9, s9, 0;";
  check_faults({
      {"ds_store_b32 v1, v0", "past the limit of 0 bytes in m0"},
      {"s_mov_b32 m0, -1; ds_store_b32 v1, v0", ""},
      {"s_mov_b32 m0, -1; ds_store_b64 v1, v[4:5] offset:4", "not aligned to 8 bytes"},
      {"buffer_store_b32 v0, off, s[8:11], 0", "below the wave's scratch"},
      {resource + "buffer_store_b32 v0, off, s[8:11], 0 offset:12", ""},
      {resource + "buffer_store_b32 v0, off, s[8:11], 0 offset:16", "outside the lane's scratch"},
      {resource + "buffer_store_b32 v0, off, s[8:11], 4", "reaches the bytes of lane 1"},
      {resource + "buffer_store_b64 v[4:5], off, s[8:11], 0", "crosses the swizzled buffer's elements"},
      {resource + "v_mov_b32 v3, -4; buffer_store_b32 v0, v3, s[8:11], 0 offen offset:8", "negative vector offset"},
      {"v_mov_b32 v4, 0; v_mov_b32 v5, 0x20000; flat_store_b32 v[4:5], v0", "flat scratch is not set up"},
      {"s_mov_b64 s[4:5], s[2:3]; s_mov_b64 s[6:7], 4; buffer_store_b32 v0, off, s[4:7], 0", "no data format"},
      {"s_mov_b32 s37, 0", ""},
      {"s_mov_b32 s38, 0", "s38 is beyond the descriptor's count of 40 SGPRs"},
  }, {.processor = "gfx803", .lds_bytes = 16, .scratch_bytes = 16});
  check_faults({
      {"v_accvgpr_write_b32 a31, 0", ""},
      {"v_accvgpr_write_b32 a32, 0", "a32 is beyond the descriptor's count of 32 AGPRs"},
      {"v_mov_b32 v32, 0", "v32 is beyond"},
      {"ds_read_b64_tr_b16 v[4:5], v1", "needs every lane"},
      {"ds_read_b96_tr_b6 v[4:6], v1", "ds_read_b96_tr_b6 is not modelled"},
  }, {.processor = "gfx950", .lds_bytes = 16});
}
// clang-format on

}  // namespace
}  // namespace lanewise::emulator
