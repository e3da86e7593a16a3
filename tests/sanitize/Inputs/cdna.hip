#include "device.h"

// Waits, loads into LDS, registers, matrices and global wave sync, on gfx942.

#define IN_LDS(pointer) ((__attribute__((address_space(3))) int*)(pointer))
#define IN_GLOBAL(pointer) ((__attribute__((address_space(1))) int*)(pointer))
#define ASM(...) asm volatile(__VA_ARGS__)

KERNEL(load_is_not_waited_for) {
  SHARED int tile[kThreads];
  tile[tid] = 1;
  sync();
  int value;
  ASM("ds_read_b32 %0, %1\n s_barrier\n s_waitcnt lgkmcnt(0)" : "=v"(value) : "v"(IN_LDS(&tile[tid ^ 64])) : "memory");  // race
  tile[tid] = 2;  // race
  ASM("" ::: "memory");
  out[gid] = value;
}

KERNEL(load_is_waited_for) {
  SHARED int tile[kThreads];
  tile[tid] = 1;
  sync();
  int value;
  ASM("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)\n s_barrier" : "=v"(value) : "v"(IN_LDS(&tile[tid ^ 64])) : "memory");
  tile[tid] = 2;
  ASM("" ::: "memory");
  out[gid] = value;
}

KERNEL(fill_is_not_waited_for) {
  SHARED int tile[kThreads];
  if (tid < 64) {
    __builtin_amdgcn_global_load_lds(IN_GLOBAL(data + tid), IN_LDS(tile), 4, 0, 0);  // race
    ASM("s_barrier\n s_waitcnt vmcnt(0)" ::: "memory");
  } else {
    ASM("s_barrier" ::: "memory");
    tile[tid % 64] = 7;  // race
  }
}

KERNEL(fill_carries_unset_memory) {
  SHARED int tile[kThreads];
  __builtin_amdgcn_global_load_lds(IN_GLOBAL(fresh + tid), IN_LDS(tile + tid / 64 * 64), 4, 0, 0);  // unset fresh
  ASM("s_waitcnt vmcnt(0)\n s_barrier" ::: "memory");
  out[gid] = tile[tid ^ 64];  // unset fresh
}

KERNEL(message_stays_in_one_l2) {
  if (gid == kThreads) {
    data[0] = 5;  // race data
    ASM("s_waitcnt vmcnt(0)" ::: "memory");
    STORE(flags, 1, RELAXED, kDevice);
  }
  if (gid != 0) return;
  while (LOAD(flags, ACQUIRE, kDevice) == 0) {}
  out[0] = data[tid];  // race data
}

KERNEL(register_decides_a_store) {
  int value;
  ASM("v_add_u32 %0, 1, v90" : "=v"(value)::"v90");  // unset out
  out[gid] = value;                                  // unset out
}

KERNEL(register_decides_a_branch) {
  ASM("s_cmp_eq_u32 s90, 42" ::: "s90", "scc");  // unset
  ASM("s_cbranch_scc1 0");                       // unset
}

KERNEL(register_decides_exec) {
  ASM("v_cmp_lt_f32 vcc, 1.0, v90" ::: "v90", "vcc");                                // unset
  ASM("s_and_saveexec_b64 s[90:91], vcc\n s_mov_b64 exec, s[90:91]" ::: "s90", "s91", "scc");  // unset
}

KERNEL(spilled_lanes_stay_apart) {
  int value;
  ASM("v_writelane_b32 v90, %1, 3\n v_writelane_b32 v90, s90, 4\n v_readlane_b32 %0, v90, 3"
      : "=s"(value) : "s"(bid) : "v90", "s90");
  out[gid] = value;
}

KERNEL(spilled_lane_is_unset) {
  int value;
  ASM("v_writelane_b32 v90, 1, 3\n v_writelane_b32 v90, s90, 4" ::: "v90", "s90");  // unset out
  ASM("v_readlane_b32 %0, v90, 4" : "=s"(value)::"v90");
  out[gid] = value;  // unset out
}

KERNEL(half_is_kept) {
  int value;
  ASM("v_cvt_pk_fp8_f32 v90, 1.0, 2.0\n v_and_b32 %0, 0xffff, v90" : "=v"(value)::"v90");
  out[gid] = value;
}

KERNEL(kept_half_is_unset) {
  int value;
  ASM("v_cvt_pk_fp8_f32 v90, 1.0, 2.0" ::: "v90");
  ASM("v_lshrrev_b32 %0, 16, v90" : "=v"(value)::"v90");  // unset out
  out[gid] = value;                                       // unset out
}

KERNEL(indexed_register_is_set) {
  int value;
  ASM("v_mov_b32 v92, 5\n s_set_gpr_idx_on 2, gpr_idx(SRC0)\n v_mov_b32 %0, v90\n s_set_gpr_idx_off"
      : "=v"(value)::"v90", "v92");
  out[gid] = value;
}

KERNEL(indexed_lane_is_set) {
  int value;
  ASM("v_mov_b32 v92, 5\n s_set_gpr_idx_on 2, gpr_idx(SRC0)\n v_readlane_b32 %0, v90, 1\n s_set_gpr_idx_off"
      : "=s"(value)::"v90", "v92");
  out[gid] = value;
}

KERNEL(indexed_register_is_unset) {
  int value;
  ASM("v_mov_b32 v90, 5\n s_set_gpr_idx_on 2, gpr_idx(SRC0)" ::: "v90", "v92");
  ASM("v_mov_b32 %0, v90\n s_set_gpr_idx_off" : "=v"(value));  // unset out
  out[gid] = value;                                            // unset out
}

KERNEL(index_is_unset) {
  int value;
  ASM("s_and_b32 s91, s90, 0x101\n v_mov_b32 v90, 5\n v_mov_b32 v91, 5" ::: "s90", "s91", "v90", "v91", "scc");  // unset
  ASM("s_set_gpr_idx_on s91, gpr_idx(SRC0)\n v_mov_b32 %0, v90\n s_set_gpr_idx_off" : "=v"(value));  // unset
  out[gid] = value;
}

using Floats = float __attribute__((ext_vector_type(4)));

// Lane 3 holds part of column 3 of the second factor, and lanes 3, 19, 35 and 51 that column of the product.
#define MULTIPLY(factor) __builtin_amdgcn_mfma_f32_16x16x4f32(1.0f, __builtin_bit_cast(float, factor), Floats{}, 0, 0, 0)

KERNEL(unset_column_is_not_stored) {
  if (tid % 64 != 3) fresh[gid] = 0;
  keep_order();
  const Floats product = MULTIPLY(fresh[gid + data[gid]]);
  if (tid % 16 != 3) out[gid] = product[1];
}

KERNEL(unset_column_is_stored) {
  if (tid % 64 != 3) fresh[gid] = 0;
  keep_order();
  const Floats product = MULTIPLY(fresh[gid + data[gid]]);  // unset fresh
  if (tid == 35) out[gid] = product[1];                     // unset fresh
}

HELPER void sync_by_gws() {
  FENCE(SEQ_CST, "agent");
  __builtin_amdgcn_s_barrier();
  if (tid == 0) ASM("s_mov_b32 m0, 0\n ds_gws_barrier %0 gds\n s_waitcnt 0" ::"{v90}"(kGroups - 1) : "memory");
  __builtin_amdgcn_s_barrier();
  keep_order();
}

// The first group starts first, so it can stand in for the runtime's kernel.
#define PREPARE_GWS() if (gid == 0) ASM("s_mov_b32 m0, 0\n ds_gws_init %0 gds\n s_waitcnt 0" ::"{v90}"(kGroups - 1))

KERNEL(global_wave_sync) {
  PREPARE_GWS();
  data[gid] = gid + 1;
  sync_by_gws();
  out[gid] = data[kGroups * kThreads - 1 - gid];
  sync_by_gws();
  data[gid] = 0;
}

KERNEL(next_global_wave_sync_is_too_late) {
  PREPARE_GWS();
  sync_by_gws();
  if (bid == kGroups - 1) data[tid] = 1;  // race data
  if (bid == 0) out[tid] = data[tid];     // race data
  sync_by_gws();
}

// As Triton does with a small block: every wave computes, and all stores but the first wave's are out of range.
KERNEL(spare_waves_branch_on_a_race) {
  int* block = data + bid * 64;
  const int value = block[tid % 64];
  if (value == 7) ASM("s_nop 1");
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(block, 0, 256, 0x27000);
  __builtin_amdgcn_raw_buffer_store_b32(value + 1, buffer, tid * 4, 0, 0);
}

KERNEL(race_decides_an_early_return) {
  if (data[bid + flags[tid]] != 0) return;  // race data
  if (tid == 0) data[bid] = 1;             // race data
  keep_order();
  out[gid] = 1;
}
