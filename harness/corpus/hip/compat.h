// Lets Debian 12's HIP 5.2, rocPRIM 5.3 and rocRAND 5.3 headers compile with clang 22.
#pragma once

#ifdef __GFX9__
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(v) \
  _Float16_2 { __builtin_amdgcn_rcph(_Float16_2(v).x), __builtin_amdgcn_rcph(_Float16_2(v).y) }

#if defined(__GFX11__) || defined(__GFX12__)
#define __gfx1030__ 1  // rocPRIM's test for a wave32 target without DPP broadcasts
#endif

#undef __HIP_NO_IMAGE_SUPPORT  // Cycles names texture functions that its kept kernels never call

#include <hip/hip_runtime.h>

#include <iostream>

// HIP 5.2's barriers and fences call this; device library 6.4 does not define it.
extern "C" __device__ inline __attribute__((always_inline)) void __atomic_work_item_fence(
    __cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
  if (scope == __memory_scope_all_svm_devices)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  else if (scope == __memory_scope_device)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  else if (order == __memory_order_release)
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  else if (order == __memory_order_acquire)
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  else
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
