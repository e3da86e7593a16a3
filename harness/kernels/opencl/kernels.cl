// Small kernels of many kinds that need no device library. launches.py gives their inputs.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL(x, y) __attribute__((reqd_work_group_size(x, y, 1))) kernel void
#define LX __builtin_amdgcn_workitem_id_x()
#define LY __builtin_amdgcn_workitem_id_y()
#define GX __builtin_amdgcn_workgroup_id_x()
#define GY __builtin_amdgcn_workgroup_id_y()
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define INLINE static inline __attribute__((always_inline))

INLINE void sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

INLINE int clamped(int x, int end) { return MIN(MAX(x, 0), end - 1); }
INLINE uint rotated(uint x, int n) { return x << n | x >> (32 - n); }

// Linear algebra.

KERNEL(16, 16) sgemm_tiled(global const float* restrict a, global const float* restrict b,
                           global float* restrict c, int n, int k) {
  local float ta[16][64], tb[16][64];
  float sum[4][4] = {};
  for (int done = 0; done < k; done += 16) {
    for (int i = 0; i < 4; ++i) {
      ta[LY][LX + 16 * i] = a[(done + LY) * n + GY * 64 + LX + 16 * i];
      tb[LY][LX + 16 * i] = b[(done + LY) * n + GX * 64 + LX + 16 * i];
    }
    sync();
#pragma unroll
    for (int step = 0; step < 16; ++step) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sum[i][j] += ta[step][4 * LY + i] * tb[step][4 * LX + j];
      }
    }
    sync();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) c[(GY * 64 + 4 * LY + i) * n + GX * 64 + 4 * LX + j] = sum[i][j];
  }
}

// Weights of four bits, with a scale for each eight.
KERNEL(64, 1) quantized_gemv(global const uint* weights, global const half* scales, global const float* x,
                             global float* y, int rows, int words) {
  int row = GX * 64 + LX;
  float sum = 0;
  for (int w = 0; w < words; ++w) {
    uint packed = weights[w * rows + row];
    float part = 0;
    for (int i = 0; i < 8; ++i) part += (float)((int)(packed >> 4 * i & 15) - 8) * x[8 * w + i];
    sum += part * (float)scales[w * rows + row];
  }
  y[row] = sum;
}

KERNEL(64, 1) sparse_gemv(global const int* starts, global const int* columns, global const float* values,
                          global const float* x, global float* y) {
  int row = GX * 64 + LX;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

KERNEL(32, 8) transpose(global const float* restrict in, global float* restrict out, int size) {
  local float tile[32][33];
  for (int i = 0; i < 32; i += 8) tile[LY + i][LX] = in[(GY * 32 + LY + i) * size + GX * 32 + LX];
  sync();
  for (int i = 0; i < 32; i += 8) out[(GX * 32 + LY + i) * size + GY * 32 + LX] = tile[LX][LY + i];
}

// One query for each work-item, with a running softmax.
KERNEL(64, 1) attention(global const float4* restrict q, global const float4* restrict k,
                        global const float4* restrict v, global float4* restrict out, int length) {
  int row = GX * 64 + LX;
  float4 query[4], sum[4] = {};
  for (int i = 0; i < 4; ++i) query[i] = q[4 * row + i];
  float top = -1e30f, total = 0;
  for (int key = 0; key < length; ++key) {
    float4 products = 0;
    for (int i = 0; i < 4; ++i) products += query[i] * k[4 * key + i];
    float score = products.x + products.y + products.z + products.w, next = __builtin_fmaxf(top, score);
    float fade = __builtin_amdgcn_exp2f(top - next), weight = __builtin_amdgcn_exp2f(score - next);
    for (int i = 0; i < 4; ++i) sum[i] = sum[i] * fade + weight * v[4 * key + i];
    total = total * fade + weight;
    top = next;
  }
  for (int i = 0; i < 4; ++i) out[4 * row + i] = sum[i] / total;
}

// Reductions.

KERNEL(256, 1) sum(global const float4* in, global float* out, int each) {
  local float partial[256];
  float4 total = 0;
  for (int i = LX; i < each; i += 256) total += in[GX * each + i];
  partial[LX] = total.x + total.y + total.z + total.w;
  for (int step = 128; step > 0; step /= 2) {
    sync();
    if (LX < step) partial[LX] += partial[LX + step];
  }
  if (LX == 0) out[GX] = partial[0];
}

KERNEL(256, 1) prefix_sum(global const uint4* in, global uint4* out) {
  local uint sums[2][256];
  uint4 own = in[GX * 256 + LX];
  own.y += own.x;
  own.z += own.y;
  own.w += own.z;
  uint total = own.w;
  for (int step = 1, side = 0; step < 256; step *= 2, side ^= 1) {
    sums[side][LX] = total;
    sync();
    if (LX >= step) total += sums[side][LX - step];
  }
  out[GX * 256 + LX] = own + (total - own.w);
}

KERNEL(256, 1) byte_histogram(global const uint* in, global uint* bins, int each) {
  local uint counts[256];
  counts[LX] = 0;
  sync();
  for (int i = LX; i < each; i += 256) {
    uint word = in[GX * each + i];
    for (int b = 0; b < 32; b += 8)
      __scoped_atomic_fetch_add(&counts[word >> b & 255], 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  sync();
  __scoped_atomic_fetch_add(&bins[LX], counts[LX], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

// Sorting and searching.

KERNEL(256, 1) bitonic_sort(global uint* keys) {
  local uint held[512];
  held[LX] = keys[GX * 512 + LX];
  held[LX + 256] = keys[GX * 512 + LX + 256];
  for (uint size = 2; size <= 512; size *= 2) {
    for (uint step = size / 2; step > 0; step /= 2) {
      sync();
      uint at = 2 * LX - (LX & (step - 1)), low = held[at], high = held[at + step];
      if ((low > high) == ((at & size) == 0)) {
        held[at] = high;
        held[at + step] = low;
      }
    }
  }
  sync();
  keys[GX * 512 + LX] = held[LX];
  keys[GX * 512 + LX + 256] = held[LX + 256];
}

// Each work-item finds where its eight results start in two sorted lists, and merges them.
KERNEL(64, 1) merge(global const int* restrict a, global const int* restrict b, global int* restrict out, int n) {
  int first = 8 * (GX * 64 + LX), i = MAX(first - n, 0), end = MIN(first, n);
  while (i < end) {
    int middle = (i + end) / 2;
    if (a[middle] <= b[first - 1 - middle]) {
      i = middle + 1;
    } else {
      end = middle;
    }
  }
  for (int at = first, j = first - i; at < first + 8; ++at)
    out[at] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

KERNEL(64, 1) rank_sort(global const float* restrict in, global float* restrict out, int n) {
  int own = GX * 64 + LX, rank = 0;
#pragma unroll 8
  for (int i = 0; i < n; ++i) rank += in[i] < in[own] || (in[i] == in[own] && i < own);
  out[rank] = in[own];
}

// Hashing.

KERNEL(64, 1) hash_lookup(global const uint2* table, global const uint* keys, global uint* out, uint mask) {
  uint key = keys[GX * 64 + LX], at = key * 0x9e3779b1u;
  at = (at ^ at >> 15) * 0x85ebca77u;
  at ^= at >> 13;
  uint found = 0;
  for (;; ++at) {
    uint2 entry = table[at & mask];
    if (entry.x == key) found = entry.y;
    if (entry.x == key || entry.x == 0) break;
  }
  out[GX * 64 + LX] = found + at;
}

KERNEL(256, 1) crc32(global const uint* in, global uint* out, int words, int stride) {
  local uint table[256];
  uint entry = LX;
  for (int i = 0; i < 8; ++i) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320u : 0);
  table[LX] = entry;
  sync();
  uint crc = ~0u;
  for (int w = 0; w < words; ++w) {
    crc ^= in[w * stride + GX * 256 + LX];
    for (int i = 0; i < 4; ++i) crc = table[crc & 255] ^ crc >> 8;
  }
  out[GX * 256 + LX] = ~crc;
}

INLINE void quarter_round(uint* x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = rotated(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = rotated(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = rotated(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = rotated(x[b] ^ x[c], 7);
}

KERNEL(64, 1) chacha20(constant uint* state, global uint* text, int stride) {
  uint block = GX * 64 + LX, x[16];
  for (int i = 0; i < 16; ++i) x[i] = i == 12 ? block : state[i];
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; ++i) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; ++i) text[i * stride + block] ^= x[i] + (i == 12 ? block : state[i]);
}

// Image filters.

KERNEL(32, 8) convolve_5x5(global const float* restrict in, constant float* weights, global float* restrict out,
                           int width, int height) {
  int x = GX * 32 + LX, y = GY * 8 + LY;
  if (x >= width || y >= height) return;
  float total = 0;
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j)
      total += weights[5 * i + j] * in[clamped(y + i - 2, height) * width + clamped(x + j - 2, width)];
  }
  out[y * width + x] = total;
}

KERNEL(32, 8) sobel(global const uchar* restrict in, global uchar* restrict out, int width, int height) {
  int x = GX * 32 + LX, y = GY * 8 + LY;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  global const uchar* p = in + y * width + x;
  int across = p[1 - width] + 2 * p[1] + p[1 + width] - p[-1 - width] - 2 * p[-1] - p[width - 1];
  int down = p[width - 1] + 2 * p[width] + p[width + 1] - p[-1 - width] - 2 * p[-width] - p[1 - width];
  out[y * width + x] = MIN((__builtin_abs(across) + __builtin_abs(down)) / 4, 255);
}

KERNEL(32, 8) median_3x3(global const int* restrict in, global int* restrict out, int width, int height) {
  int x = GX * 32 + LX, y = GY * 8 + LY, v[9];
  if (x >= width || y >= height) return;
  for (int i = 0; i < 9; ++i) v[i] = in[clamped(y + i / 3 - 1, height) * width + clamped(x + i % 3 - 1, width)];
#pragma unroll
  for (int i = 0; i < 5; ++i) {
#pragma unroll
    for (int j = i + 1; j < 9; ++j) {
      int low = MIN(v[i], v[j]);
      v[j] = MAX(v[i], v[j]);
      v[i] = low;
    }
  }
  out[y * width + x] = v[4];
}

KERNEL(32, 8) bilateral(global const float4* in, global float4* out, int width, int height, int radius) {
  int x = GX * 32 + LX, y = GY * 8 + LY;
  if (x >= width || y >= height) return;
  float4 centre = in[y * width + x], total = 0;
  float weights = 0;
  for (int i = -radius; i <= radius; ++i) {
    for (int j = -radius; j <= radius; ++j) {
      float4 pixel = in[clamped(y + i, height) * width + clamped(x + j, width)], d = pixel - centre;
      float weight = __builtin_amdgcn_exp2f(-(d.x * d.x + d.y * d.y + d.z * d.z) - 0.1f * (i * i + j * j));
      total += weight * pixel;
      weights += weight;
    }
  }
  out[y * width + x] = total / weights;
}

// Simulation.

KERNEL(64, 1) nbody(global const float4* bodies, global float4* forces, int n) {
  local float4 tile[64];
  float4 own = bodies[GX * 64 + LX], force = 0;
  for (int first = 0; first < n; first += 64) {
    tile[LX] = bodies[first + LX];
    sync();
#pragma unroll 8
    for (int i = 0; i < 64; ++i) {
      float3 d = tile[i].xyz - own.xyz;
      float inverse = __builtin_amdgcn_rsqf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
      force.xyz += d * (tile[i].w * inverse * inverse * inverse);
    }
    sync();
  }
  forces[GX * 64 + LX] = force;
}

// In fixed point, so that every compiler counts alike.
KERNEL(32, 8) mandelbrot(global int* out, int width, int step, int limit) {
  int x = GX * 32 + LX, y = GY * 8 + LY, re = 0, im = 0, count = 0;
  for (; count < limit && re * re + im * im < 4 << 24; ++count) {
    int next = ((re * re - im * im) >> 12) + x * step - 8192;
    im = (re * im >> 11) + y * step;
    re = next;
  }
  out[y * width + x] = count;
}

KERNEL(128, 1) fft_256(global float2* data) {
  local float2 held[256];
  for (uint i = LX; i < 256; i += 128) held[__builtin_bitreverse8(i)] = data[GX * 256 + i];
  for (uint span = 1; span < 256; span *= 2) {
    sync();
    uint within = LX & (span - 1), at = 2 * LX - within;
    float turn = within * (-0.5f / span), c = __builtin_amdgcn_cosf(turn), s = __builtin_amdgcn_sinf(turn);
    float2 low = held[at], high = held[at + span];
    high = (float2)(high.x * c - high.y * s, high.x * s + high.y * c);
    held[at] = low + high;
    held[at + span] = low - high;
  }
  sync();
  for (uint i = LX; i < 256; i += 128) data[GX * 256 + i] = held[i];
}
