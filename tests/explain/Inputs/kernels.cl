#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUPS_OF_64 __attribute__((reqd_work_group_size(64, 1, 1)))

GROUPS_OF_64 kernel void holds(global volatile float4* p, int rounds) {
  float4 kept[25];
  p += ITEM;
#pragma unroll
  for (int i = 0; i < 25; ++i) kept[i] = p[i];  // 8: 100 values
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {  // 10
#pragma unroll
    for (int i = 0; i < 25; ++i) p[round] = kept[i];
  }
}

GROUPS_OF_64 kernel void parts(global volatile int* p, int uniform) {
  if (uniform) p[0] = 1;
  if (ITEM < 5) p[1] = 2;  // 18
  while (p[ITEM] != 0) {   // 19: </script><img src=x onerror="document.title='markup'"><!--
  }
  p[2] = __builtin_amdgcn_raw_buffer_load_b32(__builtin_amdgcn_make_buffer_rsrc((global void*)(p + ITEM), 0, 4, 0), 0, 0, 0);  // 21
}

GROUPS_OF_64 kernel void shares(global float* p) {
  volatile local float cells[5000];
  cells[ITEM] = p[0];
  p[1] = cells[4999 - ITEM];
}

kernel void odd(global int* p) __asm__("<b>\033[31m&amp;\377");
kernel void odd(global int* p) { *p = 1; }
